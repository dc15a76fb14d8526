import { abortedError, amend, asSandboxError, SandboxError } from "../api/sandbox-error.ts";
import { keepTrying } from "./backoff.ts";
import { failureFields } from "./failure-fields.ts";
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
  /** Whether this is a refusal that fenced the attempt, and that a new one may not meet. */
  isTransient(verdict: T): boolean;
  /** The caller aborted too late for a fence. Gives the error for it. */
  stop(verdict: T): Promise<SandboxError>;
}

/** Starts a job at most once. A new attempt is made only after the guest has fenced the last. */
export async function runOnce<T>(delivery: Delivery<T>): Promise<T> {
  const { context, signal } = delivery;
  let lost: SandboxError | undefined;
  const deliver = (): Promise<T | "fenced"> => {
    const attempt = delivery.attempt();
    return sendOnce(() => attempt.start(signal), delivery).catch((error: unknown) => {
      lost = asSandboxError(error);
      if (lost.effect === "none") throw lost;
      return recover(delivery, attempt, lost);
    });
  };
  const verdict = await keepTrying(deliver, {
    pace: "whileWaiting",
    again: (outcome) => outcome === "fenced" || delivery.isTransient(outcome),
    budgetMs: context.budgets().retryMs,
    signal,
  });
  if (verdict !== "fenced") return verdict;
  if (signal?.aborted) throw abortedError(signal);
  const details = { effect: "none", retryable: true } as const;
  throw lost ? amend(lost, details) : new SandboxError("SANDBOX_UNREACHABLE", "The start came too late.", details);
}

async function recover<T>(delivery: Delivery<T>, attempt: Attempt<T>, lost: SandboxError): Promise<T | "fenced"> {
  const { context, signal, sandboxId, jobId } = delivery;
  const message = `Asking the guest whether job ${jobId} started, after ${lost.code}.`;
  const details = { ...(sandboxId && { sandboxId }), jobId, ...failureFields(lost) };
  context.emit({ type: "recovery", operation: delivery.operation, message, ...details });
  // An abort does not cut this short: it is what makes the abort's effect known.
  const resolve = (): Promise<T | "fenced"> =>
    retryRepeatable(() => attempt.resolve(undefined), { ...delivery, operation: "resolve", signal: undefined });
  const verdict = await acrossPauses(resolve, signal).catch((cause: unknown) => {
    throw outcomeUnknown(delivery, cause);
  });
  if (verdict !== "fenced" && signal?.aborted) throw await delivery.stop(verdict);
  return verdict;
}

const PAUSED: unique symbol = Symbol("paused");

/** A job that is under way outlasts a pause, and so does the wait for it. */
export async function acrossPauses<T>(call: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  const unlessPaused = (error: unknown): typeof PAUSED => {
    if (SandboxError.is(error, "SANDBOX_PAUSED")) return PAUSED;
    throw error;
  };
  // With no end to the budget, the last outcome is never PAUSED.
  return (await keepTrying(() => call().catch(unlessPaused), {
    pace: "whileWaiting",
    again: (outcome) => outcome === PAUSED,
    budgetMs: Number.POSITIVE_INFINITY,
    signal,
  })) as T;
}

interface UnsettledJob {
  readonly jobId: string;
  readonly keyed: boolean;
  readonly sandboxId?: string | undefined;
  /** The guest has said so. */
  readonly started?: boolean | undefined;
}

/** Says what is known of the job, and advises only what cannot run it a second time. */
export function outcomeUnknown({ jobId, keyed, sandboxId, started }: UnsettledJob, cause: unknown): SandboxError {
  const reason = asSandboxError(cause);
  if (reason.code === "OUTCOME_UNKNOWN") return reason;
  const gone = reason.code === "SANDBOX_GONE";
  const known = started ? "started, but how it ended is not known" : "was sent, but no reply says how far it got";
  const remedy = keyed
    ? "Repeat the call on this sandbox with the same idempotencyKey"
    : `Ask sandbox.job("${jobId}") what became of it`;
  const advice = gone
    ? "Its record went with the sandbox, so another sandbox would run it again, key or no key"
    : remedy;
  const details = { effect: "unknown", retryable: keyed && !gone, jobId, sandboxId, cause } as const;
  return new SandboxError("OUTCOME_UNKNOWN", `Job ${jobId} ${known}. ${withoutAdvice(reason)} ${advice}.`, details);
}

/** "Create another" suits a call that did nothing, but here it would invite a second run. */
function withoutAdvice({ message }: SandboxError): string {
  return message.replace(/ Create another\b.*$/, "");
}
