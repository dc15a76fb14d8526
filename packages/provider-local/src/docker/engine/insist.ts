import { SandboxError } from "@sandport/core";
import { poll } from "@sandport/core/internal";

const PATIENCE_MS = 5000;

/** Repeats one step in place, where a repeat of the whole call would not come back to it. */
export async function insist<T>(step: () => Promise<T>, signal: AbortSignal): Promise<T> {
  const attempt = async (): Promise<{ value: T } | undefined> => {
    try {
      return { value: await step() };
    } catch (error) {
      if (SandboxError.is(error) && error.retryable) return undefined;
      throw error;
    }
  };
  const outcome = await poll(attempt, { timeoutMs: PATIENCE_MS, signal });
  return outcome ? outcome.value : step();
}
