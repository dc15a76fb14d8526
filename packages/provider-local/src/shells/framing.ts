// The text that a shell is sent for one call. Each is a single compound command, which a shell reads to its last brace
// before it runs any of it: a request that is cut short is a syntax error, never half a script.

/** The first thing that a shell is sent. */
export function greeting(end: string): string {
  return `exec 2>/dev/null; echo ${end}\n`;
}

export function ping(end: string): string {
  return `echo ${end}\n`;
}

/** Runs in the shell itself, so that what the script defines is still there for the next call. */
export function plainCall(script: string, end: string): string {
  return `{ { :\n${script}\n} </dev/null; echo ${end}; }\n`;
}

/**
 * Input shares the stream with shell text, and must never be taken for it. So it is sent only after `ready`, when the
 * shell has stopped reading; what the script leaves unread is drained; and the shell exits unless `head` took it all.
 */
export function callWithInput(script: string, inputBytes: number, ready: string, end: string): string {
  const feed = `{ head -c ${inputBytes} && echo all >&4; }`;
  const consume = `{ exec >&3 3>&- 4>&-; { :\n${script}\n}; exec cat >/dev/null; }`;
  const pipeline = `{ shell_fed=$({ ${feed} | ${consume}; } 4>&1); } 3>&1`;
  return `{ echo ${ready}; ${pipeline}; [ "$shell_fed" = all ] || exit; echo ${end}; }\n`;
}
