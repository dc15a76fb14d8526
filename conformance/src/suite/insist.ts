import { SandboxError } from "@sandport/core";
import { poll } from "@sandport/core/internal";
import { patiently } from "./patience.ts";

/** Repeats a call made straight to a driver, which has no core above it to wait out a real service's throttling. */
export async function insist<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const timeoutMs = patiently(60_000);
  let last: unknown;
  const reply = await poll(
    async () => {
      try {
        return { value: await call(AbortSignal.timeout(timeoutMs)) };
      } catch (error) {
        if (!SandboxError.is(error) || !error.retryable) throw error;
        last = error;
        return undefined;
      }
    },
    { timeoutMs },
  );
  if (!reply) throw last;
  return reply.value;
}
