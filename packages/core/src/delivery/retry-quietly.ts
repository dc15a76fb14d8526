import { SandboxError } from "../api/sandbox-error.ts";
import { poll } from "./poll.ts";

/** For a caller that has no provider's budgets or events. After `timeoutMs` it throws the last failure. */
export async function retryQuietly<T>(
  request: () => Promise<T>,
  options: { timeoutMs: number; signal?: AbortSignal | undefined },
): Promise<T> {
  let last: unknown;
  const reply = await poll(async () => {
    try {
      return { value: await request() };
    } catch (error) {
      if (!SandboxError.is(error) || !error.retryable) throw error;
      last = error;
      return undefined;
    }
  }, options);
  if (!reply) throw last;
  return reply.value;
}
