import type { Budgets, ProviderEvent } from "../api/provider-options.ts";
import { amend, asSandboxError, type SandboxError } from "../api/sandbox-error.ts";
import { keepTrying } from "./backoff.ts";
import { pause } from "./deadline.ts";
import { failureFields } from "./failure-fields.ts";

export interface RetryOptions {
  readonly operation: string;
  readonly context: { budgets(): Budgets; emit(event: ProviderEvent): void };
  readonly signal?: AbortSignal | undefined;
  readonly sandboxId?: string | undefined;
  readonly jobId?: string | undefined;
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

type Outcome<T> = { readonly value: T; readonly error?: undefined } | { readonly error: SandboxError };

async function retry<T>(
  request: () => Promise<T>,
  { operation, context, signal, sandboxId, jobId, budgetMs = context.budgets().retryMs }: RetryOptions,
  mayRetry: (error: SandboxError) => boolean,
): Promise<T> {
  let last: SandboxError | undefined;
  let tries = 0;
  const attempt = async (): Promise<Outcome<T>> => {
    tries++;
    try {
      return { value: await request() };
    } catch (error) {
      last = asSandboxError(error);
      return { error: last };
    }
  };
  const outcome = await keepTrying(attempt, {
    pace: "afterFailure",
    again: ({ error }) => error !== undefined && error.code !== "ABORTED" && mayRetry(error),
    async beforePause(_, leftMs) {
      const askedMs = last?.retryAfterMs ?? 0;
      if (leftMs <= askedMs) return false;
      const message = `Trying again after ${last?.code}.`;
      const subject = { ...(sandboxId && { sandboxId }), ...(jobId && { jobId }) };
      context.emit({ type: "retry", operation, message, attempt: tries, ...subject, ...failureFields(last) });
      if (askedMs > 0) await pause(askedMs, signal);
      return true;
    },
    budgetMs,
    signal,
  }).catch((aborted: unknown) => {
    throw amend(asSandboxError(aborted), { effect: last?.effect ?? "none" });
  });
  if (outcome.error) throw outcome.error;
  return outcome.value;
}
