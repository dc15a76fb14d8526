import { createHash } from "node:crypto";
import { type CommandResult, type Job, type RunOptions, type Sandbox, SandboxError } from "@sandport/core";

/** Models reuse tool-call ids from one run to the next, so an id counts only together with its run. */
export interface ToolCall {
  /** Any text that is unique to the run, and the same when it is replayed. */
  readonly runId: string;
  /** The framework's id for the call. */
  readonly toolCallId: string;
}

/** Runs a command once per tool call: a framework that replays the call gets the first result. */
export async function runForToolCall(
  sandbox: Sandbox,
  command: string,
  { signal, ...options }: RunOptions,
  toolCall: ToolCall | undefined,
): Promise<CommandResult> {
  signal?.throwIfAborted();
  // The start takes no signal, because only its reply gives the job that an abort has to cancel.
  const job = toolCall && (await startKeyed(sandbox, command, options, toolCall));
  if (!job) return sandbox.run(command, { ...options, signal });
  try {
    return await job.wait({ signal });
  } catch (error) {
    throw await afterFailedWait(job, error, signal);
  }
}

/** Undefined where the provider has no idempotency keys. */
async function startKeyed(
  sandbox: Sandbox,
  command: string,
  options: RunOptions,
  { runId, toolCallId }: ToolCall,
): Promise<Job | undefined> {
  // One tool call may run several commands.
  const identity = JSON.stringify([runId, toolCallId, command, options.cwd, options.env]);
  const idempotencyKey = `tool-${createHash("sha256").update(identity).digest("base64url")}`;
  try {
    return await sandbox.start(command, { ...options, idempotencyKey });
  } catch (error) {
    if (SandboxError.is(error, "UNSUPPORTED")) return undefined;
    throw error;
  }
}

async function afterFailedWait(job: Job, error: unknown, signal: AbortSignal | undefined): Promise<unknown> {
  // Aborting the wait for a started job only detaches from it.
  if (!signal?.aborted) return lostTrackOf(job, error);
  return job.cancel().then(
    () => error,
    (failure: unknown) => lostTrackOf(job, failure),
  );
}

/** A read that failed changed nothing itself, but the job that it was watching had started. */
export function lostTrackOf(job: Job, error: unknown): unknown {
  if (!SandboxError.is(error) || error.effect !== "none") return error;
  return new SandboxError("OUTCOME_UNKNOWN", error.message, { effect: "unknown", jobId: job.id, cause: error });
}
