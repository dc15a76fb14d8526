import { keepTrying } from "./backoff.ts";

/** Repeats `check`, ever more slowly, until it gives a value. Gives undefined after `timeoutMs`. */
export function poll<T>(
  check: () => Promise<T | undefined>,
  options: { timeoutMs: number; maxIntervalMs?: number; signal?: AbortSignal | undefined },
): Promise<T | undefined> {
  return keepTrying(check, {
    pace: "whileWaiting",
    again: (value) => value === undefined,
    budgetMs: options.timeoutMs,
    since: performance.now(),
    longestPauseMs: options.maxIntervalMs,
    signal: options.signal,
  });
}
