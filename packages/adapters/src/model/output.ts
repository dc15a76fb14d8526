import type { CleanupReceipt, CommandEnd, CommandResult } from "@sandport/core";

export interface Ending extends Pick<CommandEnd, "status" | "exitCode"> {
  readonly cleanup?: CleanupReceipt;
  readonly truncated?: boolean | undefined;
}

export const GAP_NOTE = "[Some of the output was lost.]";

/** How much to fetch for `maxChars`: the guest skips the rest, so a flood of output costs little. */
export function bytesToFetch(maxChars: number): number {
  return Math.max(4 * maxChars, 1024 * 1024);
}

/** The last `maxChars` at most, never starting inside a surrogate pair. */
export function lastChars(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : text.slice(text.length - maxChars).replace(/^[\udc00-\udfff]/, "");
}

/** The end of `text`, under a line that says what was cut. `partial`: more may be missing than `text` shows. */
export function keepEnd(text: string, maxChars: number, partial = false): string {
  const kept = lastChars(text, maxChars);
  if (kept === text) return text;
  const count = `${partial ? "At least " : ""}${text.length - kept.length}`;
  return `[${count} earlier characters were cut. To see them, send the output to a file and read that in parts.]\n${kept}`;
}

/** What an exit code does not say, if anything. `cutShown`: the output already says that some of it is missing. */
export function endingNote(ending: Ending, timeoutMs: number | undefined, cutShown: boolean): string | undefined {
  const gap = ending.truncated && !cutShown ? GAP_NOTE : undefined;
  return [gap, statusNote(ending, timeoutMs), survivorsNote(ending)].filter(Boolean).join("\n") || undefined;
}

/** A model that reads only "stopped" starts a second server beside the first. */
export function survivorsNote({ cleanup }: Ending): string | undefined {
  if (!cleanup?.survivors) return undefined;
  return `[${cleanup.survivors} of its processes could not be stopped, and may still be running.]`;
}

function statusNote({ status }: Ending, timeoutMs: number | undefined): string | undefined {
  if (status === "exited") return undefined;
  if (status !== "timed-out") return `[The command was ${status} before it finished.]`;
  const after = timeoutMs === undefined ? "" : ` after ${timeoutMs / 1000} s`;
  return `[The command timed out${after} and was stopped. What it did until then stays done.]`;
}

export function withNote(text: string, note: string | undefined): string {
  if (note === undefined) return text;
  return text === "" || text.endsWith("\n") ? `${text}${note}` : `${text}\n${note}`;
}

/** For frameworks that need a number: those of timeout(1) and of a shell after SIGTERM. */
export function exitCodeOf({ status, exitCode }: Ending): number {
  return exitCode ?? (status === "timed-out" ? 124 : 143);
}

/** The text of a command that ran with `mergeOutput`. */
export function mergedText(result: CommandResult, limits: { timeoutMs: number; maxOutputChars: number }): string {
  return withNote(
    keepEnd(result.stdout, limits.maxOutputChars, result.truncated),
    endingNote(result, limits.timeoutMs, result.stdout.length > limits.maxOutputChars),
  );
}
