// Nothing inside a microVM can end it, so the timer outside asks how long it has been idle.
import { withDeadline } from "@sandport/core/internal";
import { ACTIVITY_FILE, idleTimeoutOf } from "../images/labels.ts";
import { runAsRoot } from "./boot.ts";
import type { Machine } from "./machines.ts";

/** A machine that will not answer must not hold up the check of its deadline. */
const ANSWER_MS = 5000;
const SECONDS_QUIET = 'touched=$(stat -c %Y "$1") && echo $(($(date +%s) - touched))';

/** In milliseconds. A machine that does not say, as before its guest has made the file, is not idle. */
export async function timeUntilIdle({ handle, labels }: Machine): Promise<number> {
  const idleTimeoutMs = idleTimeoutOf(labels);
  if (!idleTimeoutMs) return Number.POSITIVE_INFINITY;
  const ask = async (): Promise<string> =>
    runAsRoot(await handle.connect(), "tell its idle time", SECONDS_QUIET, ACTIVITY_FILE);
  const answer = await withDeadline("idle", ANSWER_MS, undefined, ask).catch(() => "");
  // Whole seconds may overstate it by one.
  return idleTimeoutMs + 1000 - Math.max(Number(answer) || 0, 0) * 1000;
}

/** For a call that its guest does not see. A machine that is stopped for a snapshot is not idle anyway. */
export async function noteActivity({ handle, labels, record }: Machine): Promise<void> {
  if (!idleTimeoutOf(labels) || record.state !== "running") return;
  await runAsRoot(await handle.connect(), "note a call", 'touch -c "$1"', ACTIVITY_FILE);
}
