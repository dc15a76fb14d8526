import { retryQuietly } from "@sandport/core/internal";

const PATIENCE_MS = 5000;

/** Repeats one step in place, where a repeat of the whole call would not come back to it. */
export function insist<T>(step: () => Promise<T>, signal: AbortSignal): Promise<T> {
  return retryQuietly(step, { timeoutMs: PATIENCE_MS, signal });
}
