import type { CommandEnd } from "../api/command.ts";
import { abortedError, amend, asSandboxError, SandboxError } from "../api/sandbox-error.ts";
import { acrossPauses, outcomeUnknown } from "../delivery/run-once.ts";
import type { JobSpec, OutputPage, Position, ReadPlan } from "../driver/guest.ts";
import type { CommandHost } from "./host.ts";
import type { JobPage } from "./output.ts";

type Signal = AbortSignal | undefined;

export function warnOfSurvivors({ context, sandboxId }: CommandHost, end: CommandEnd | undefined): void {
  if (!end?.cleanup.survivors) return;
  const message = `${end.cleanup.survivors} of job ${end.jobId}'s processes could not be confirmed dead.`;
  context.emit({ type: "warning", operation: "cleanup", message, sandboxId });
}

/** A job's pages up to its ending. Stopping early leaves the job alone. */
export async function* follow(
  host: CommandHost,
  jobId: string,
  from: Position,
  plan: ReadPlan,
  signal: Signal,
): AsyncGenerator<JobPage> {
  const read = (at: Position): Promise<OutputPage> => host.guest.jobs.read(jobId, at, plan, signal);
  for (let page = await read(from); ; ) {
    warnOfSurvivors(host, page.end);
    yield { ...page, jobId };
    const { end, next } = page;
    if (end) return;
    page = await acrossPauses(() => read(next), signal);
  }
}

/** Starts a command and gives its pages. Unless it is keyed, the command does not outlast the interest in them. */
export async function* execute(
  host: CommandHost,
  spec: JobSpec,
  plan: ReadPlan,
  signal: Signal,
): AsyncGenerator<JobPage> {
  const { jobs } = host.guest;
  let page = await jobs.start(spec, plan, signal);
  const jobId = page.jobId ?? spec.id;
  const unknown = (cause: unknown): SandboxError =>
    outcomeUnknown({ jobId, keyed: spec.keyed, sandboxId: host.sandboxId, started: true }, cause);
  let cancelling: Promise<void> | undefined;
  const cancel = (): Promise<void> => {
    cancelling ??= jobs.cancel(jobId, "keep", undefined).then(
      (end) => {
        warnOfSurvivors(host, end);
        // How much output it left unread is not known.
        jobs.release(jobId, Number.POSITIVE_INFINITY);
      },
      (cause: unknown) => Promise.reject(unknown(cause)),
    );
    return cancelling;
  };
  let failed = false;
  try {
    for (;;) {
      const { end, next } = page;
      warnOfSurvivors(host, end);
      const resume = spec.attended && !end ? standIn(host, jobId, signal, cancel) : undefined;
      try {
        yield { ...page, jobId };
      } finally {
        resume?.();
      }
      if (end) return;
      if (signal?.aborted) throw abortedError(signal);
      page = await acrossPauses(() => jobs.read(jobId, next, plan, signal), signal);
    }
  } catch (cause) {
    failed = true;
    const error = asSandboxError(cause);
    if (error.code === "OUTCOME_UNKNOWN" || error.code === "SANDBOX_GONE") throw unknown(error);
    if (spec.attended) await cancel();
    else if (error.code !== "ABORTED") throw unknown(error);
    throw amend(error, { effect: "applied", retryable: false, jobId, sandboxId: host.sandboxId });
  } finally {
    if (spec.attended && !failed) {
      if (page.end) jobs.release(jobId, page.next.stdout + page.next.stderr);
      else await cancel();
    }
  }
}

/** Stands in for a consumer that is busy elsewhere: keeps the job from being abandoned, and acts on an abort. */
function standIn(host: CommandHost, jobId: string, signal: Signal, cancel: () => Promise<void>): () => void {
  // The consumer learns how the cancel went when it comes back.
  const onAbort = (): void => void cancel().catch(() => {});
  const beat = (): void => {
    host.guest.jobs.keepAlive(jobId).catch((error: unknown) => {
      if (SandboxError.is(error, "SANDBOX_GONE")) clearInterval(timer);
    });
  };
  const timer = setInterval(beat, Math.min(host.context.budgets().abandonMs / 3, 2 ** 30)).unref();
  signal?.addEventListener("abort", onAbort, { once: true });
  return () => {
    clearInterval(timer);
    signal?.removeEventListener("abort", onAbort);
  };
}
