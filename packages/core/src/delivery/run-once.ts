import { abortedError, amend, asSandboxError, SandboxError } from "../errors/sandbox-error.ts";
import { pause } from "./deadline.ts";
import { type RetryOptions, retryRepeatable, sendOnce } from "./retry.ts";

/** One attempt at a job. Both calls give the guest's verdict on it; "fenced" means that it never ran and never will. */
export interface Attempt<T> {
  start(signal: AbortSignal | undefined): Promise<T | "fenced">;
  /** Fences the attempt unless the job has started. Safe to repeat. */
  resolve(signal: AbortSignal | undefined): Promise<T | "fenced">;
}

export interface Delivery<T> extends RetryOptions {
  readonly jobId: string;
  readonly keyed: boolean;
  attempt(): Attempt<T>;
  /** The caller aborted too late for a fence. Gives the error for it. */
  stop(verdict: T): Promise<SandboxError>;
}

/** Starts a job at most once. A new attempt is made only after the guest has fenced the last. */
export async function runOnce<T>(delivery: Delivery<T>): Promise<T> {
  const { context, signal } = delivery;
  let deadline: number | undefined;
  for (let fences = 0; ; fences++) {
    const attempt = delivery.attempt();
    let lost: SandboxError | undefined;
    const verdict = await sendOnce(() => attempt.start(signal), delivery).catch((error: unknown) => {
      lost = asSandboxError(error);
      if (lost.effect === "none") throw lost;
      return recover(delivery, attempt, lost);
    });
    if (verdict !== "fenced") return verdict;
    if (signal?.aborted) throw abortedError(signal);
    lost ??= new SandboxError("SANDBOX_UNREACHABLE", "The start came too late.", { effect: "none", retryable: true });
    deadline ??= performance.now() + context.budgets().retryMs;
    if (performance.now() > deadline) throw amend(lost, { effect: "none", retryable: true });
    await pause(Math.min(10 * 2 ** fences, 1000) * Math.random(), signal);
  }
}

async function recover<T>(delivery: Delivery<T>, attempt: Attempt<T>, lost: SandboxError): Promise<T | "fenced"> {
  const { context, signal, sandboxId, jobId } = delivery;
  const message = `Asking the guest whether job ${jobId} started, after ${lost.code}.`;
  context.emit({ type: "recovery", operation: delivery.operation, message, ...(sandboxId && { sandboxId }) });
  // An abort does not cut this short: it is what makes the abort's effect known.
  const resolve = (): Promise<T | "fenced"> =>
    retryRepeatable(() => attempt.resolve(undefined), { ...delivery, operation: "resolve", signal: undefined });
  const verdict = await acrossPauses(resolve, signal).catch((cause: unknown) => {
    throw outcomeUnknown(delivery, cause);
  });
  if (verdict !== "fenced" && signal?.aborted) throw await delivery.stop(verdict);
  return verdict;
}

/** A job that is under way outlasts a pause, and so does the wait for it. */
export async function acrossPauses<T>(call: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  for (let waitMs = 50; ; waitMs = Math.min(waitMs * 2, 500)) {
    try {
      return await call();
    } catch (error) {
      if (!SandboxError.is(error, "SANDBOX_PAUSED")) throw error;
    }
    await pause(waitMs, signal);
  }
}

export function outcomeUnknown(
  job: { jobId: string; keyed: boolean; sandboxId?: string | undefined },
  cause: unknown,
): SandboxError {
  const { jobId, keyed, sandboxId } = job;
  const reason = asSandboxError(cause);
  if (reason.code === "OUTCOME_UNKNOWN") return reason;
  const remedy = keyed
    ? "Repeat the call with the same idempotencyKey"
    : `Ask sandbox.job("${jobId}") before you run it again`;
  const advice = reason.code === "SANDBOX_GONE" ? "Its record went with the sandbox" : remedy;
  const message = `Job ${jobId} may or may not have run: ${reason.message} ${advice}.`;
  return new SandboxError("OUTCOME_UNKNOWN", message, { effect: "unknown", retryable: keyed, jobId, sandboxId, cause });
}
