import { pause } from "./deadline.ts";

/** Repeats `check`, ever more slowly, until it gives a value. Gives undefined after `timeoutMs`. */
export async function poll<T>(
  check: () => Promise<T | undefined>,
  options: { timeoutMs: number; maxIntervalMs?: number; signal?: AbortSignal | undefined },
): Promise<T | undefined> {
  const { timeoutMs, maxIntervalMs = 1000, signal } = options;
  const deadline = performance.now() + timeoutMs;
  for (let intervalMs = 10; ; intervalMs = Math.min(intervalMs * 1.5, maxIntervalMs)) {
    const value = await check();
    const leftMs = deadline - performance.now();
    if (value !== undefined || leftMs <= 0) return value;
    await pause(Math.min(intervalMs, leftMs), signal);
  }
}
