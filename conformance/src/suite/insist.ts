import { retryQuietly } from "@sandport/core/internal";
import { patiently } from "./patience.ts";

/** Repeats a call made straight to a driver, which has no core above it to wait out a real service's throttling. */
export async function insist<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const timeoutMs = patiently(60_000);
  return retryQuietly(() => call(AbortSignal.timeout(timeoutMs)), { timeoutMs });
}
