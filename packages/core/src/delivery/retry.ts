import pRetry from "p-retry";
import type { DriverContext } from "../drivers/driver-context.ts";
import { abortedError, amend, asSandboxError, type SandboxError } from "../errors/sandbox-error.ts";
import { pause } from "./deadline.ts";

export interface RetryOptions {
  readonly operation: string;
  readonly context: Pick<DriverContext, "budgets" | "emit">;
  readonly signal?: AbortSignal | undefined;
  readonly sandboxId?: string | undefined;
  /** Default `retryMs`. */
  readonly budgetMs?: number | undefined;
}

/** For a request that is safe to repeat. An error keeps the last try's `effect`; see `retryRead`. */
export function retryRepeatable<T>(request: () => Promise<T>, options: RetryOptions): Promise<T> {
  return retry(request, options, (error) => error.retryable);
}

/** For a request that changes nothing, so that no failure of it has an effect. */
export async function retryRead<T>(request: () => Promise<T>, options: RetryOptions): Promise<T> {
  try {
    return await retryRepeatable(request, options);
  } catch (error) {
    throw amend(asSandboxError(error), { effect: "none" });
  }
}

/** For a write: it goes out again only after proof that it did not take effect. */
export async function sendOnce<T>(request: () => Promise<T>, options: RetryOptions): Promise<T> {
  try {
    return await retry(request, options, (error) => error.retryable && error.effect === "none");
  } catch (error) {
    const failure = asSandboxError(error);
    throw failure.effect === "none" ? failure : amend(failure, { retryable: false });
  }
}

const FIRST_BACKOFF_MS = 25;
const LONGEST_BACKOFF_MS = 2000;

/** The budget runs from the first failure, so that a request which hung to its deadline is still tried again. */
async function retry<T>(
  request: () => Promise<T>,
  { operation, context, signal, sandboxId, budgetMs }: RetryOptions,
  mayRetry: (error: SandboxError) => boolean,
): Promise<T> {
  let deadline: number | undefined;
  let last: SandboxError | undefined;
  const attempt = async (): Promise<T> => {
    try {
      return await request();
    } catch (error) {
      last = asSandboxError(error);
      throw last;
    }
  };
  // The wait is ours, not p-retry's: it honours Retry-After, and an abort must not discard a reply that has come.
  const shouldRetry = async ({ attemptNumber }: { attemptNumber: number }): Promise<boolean> => {
    if (!last || last.code === "ABORTED" || !mayRetry(last)) return false;
    deadline ??= performance.now() + (budgetMs ?? context.budgets().retryMs);
    const leftMs = deadline - performance.now();
    const askedMs = last.retryAfterMs ?? 0;
    if (leftMs <= askedMs) return false;
    const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** (attemptNumber - 1), LONGEST_BACKOFF_MS) * (0.5 + Math.random());
    context.emit({
      type: "retry",
      operation,
      message: `Trying again after ${last.code}.`,
      ...(sandboxId && { sandboxId }),
    });
    await pause(Math.min(askedMs + backoffMs, leftMs), signal).catch(() => {
      throw abortedError(signal as AbortSignal, last?.effect);
    });
    return true;
  };
  return pRetry(attempt, { retries: Number.POSITIVE_INFINITY, minTimeout: 0, maxTimeout: 0, shouldRetry });
}
