// The text that a shell is sent for one call. Each is a single compound command, which a shell reads to its last brace
// before it runs any of it: a request that is cut short is a syntax error, never half a script.

/** Opens the gate of a call that has said `ready`. */
export const GO = "\n";

/** The first thing that a shell is sent. */
export function greeting(end: string): string {
  return `exec 2>/dev/null; echo ${end}\n`;
}

export function plainCall(script: string, end: string): string {
  return `{ ${withoutInput(script)}; echo ${end}; }\n`;
}

/** Says `ready`, and runs the script only once it has been sent `GO`. Any input follows that. */
export function gatedCall(script: string, inputBytes: number, ready: string, end: string): string {
  const body = inputBytes > 0 ? withInput(script, inputBytes) : withoutInput(script);
  return `{ echo ${ready}; read -r _ || exit; ${body}; echo ${end}; }\n`;
}

/** The last byte of a `directCall`'s output, if its shell can be used again. */
export const ALL_TAKEN = "+";

/**
 * As `gatedCall`, but the script takes its input straight from the stream. If it leaves some, nobody knows how much, so
 * the shell runs nothing more. It does not exit either, which could cost the reply that says what went wrong.
 */
export function directCall(script: string, inputTaken: string, ready: string, end: string): string {
  const ending = `if ${inputTaken}; then echo ${ALL_TAKEN}${end}; else echo .${end}; cat >&2; exit; fi`;
  return `{ echo ${ready}; read -r _ || exit; { :\n${script}\n}; ${ending}; }\n`;
}

/** As `gatedCall`, but the rest of the stream is the script's own, so the shell must not read on. */
export function lastCall(script: string, ready: string): string {
  return `{ echo ${ready}; read -r _ || exit; { :\n${script}\n}; exit; }\n`;
}

/** Runs in the shell itself, so that what the script defines is still there for the next call. */
function withoutInput(script: string): string {
  return `{ :\n${script}\n} </dev/null`;
}

/**
 * Input shares the stream with shell text, and must never be taken for it. So it is sent only at the gate, when the
 * shell has stopped reading; what the script leaves unread is drained; and the shell exits unless `head` took it all.
 */
function withInput(script: string, inputBytes: number): string {
  const feed = `{ head -c ${inputBytes} && echo all >&4; }`;
  const consume = `{ exec >&3 3>&- 4>&-; { :\n${script}\n}; exec cat >/dev/null; }`;
  return `{ shell_fed=$({ ${feed} | ${consume}; } 4>&1); } 3>&1; [ "$shell_fed" = all ] || exit`;
}
