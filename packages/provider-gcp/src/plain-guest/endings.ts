import { type CommandEnd, SandboxError } from "@sandport/core";
import type { Session } from "./session.ts";

export type Outcome = { readonly exitCode: number } | { readonly status: "timed-out" | "cancelled" };

/** The agent tells neither how long a command took nor what it ended, so the time is the caller's and the receipt empty. */
export function commandEnd(jobId: string, outcome: Outcome, startedAt: number | undefined): CommandEnd {
  const exitCode = "exitCode" in outcome ? outcome.exitCode : null;
  return {
    type: "end",
    jobId,
    status: "status" in outcome ? outcome.status : "exited",
    exitCode,
    ok: exitCode === 0,
    durationMs: startedAt === undefined ? 0 : Math.round(performance.now() - startedAt),
    cleanup: { signals: [], ended: 0, survivors: 0 },
  };
}

/** An `error` from the agent is a timeout, a cancel or a failure. It is never an exit, whatever code comes with it. */
export function outcomeOfError(
  session: Session,
  { code, message = code }: { code: string; message?: string | undefined },
  jobId?: string,
): Outcome | SandboxError {
  if (code === "timeoutExceeded" || code === "deadlineExceeded") return { status: "timed-out" };
  if (code === "cancelled") return { status: "cancelled" };
  if (code !== "spawnFailed" && code !== "requestInvalid") {
    return session.unknown("The command", `The agent lost it (${code}): ${message}`, jobId);
  }
  const missing = code === "spawnFailed" && /ENOENT|no such file|not found/i.test(message);
  return new SandboxError(missing ? "COMMAND_NOT_FOUND" : "GUEST_REFUSED", `The agent started nothing. ${message}`, {
    effect: "none",
    sandboxId: session.agent.sandboxId,
    cause: new Error(`${code}: ${message}`),
  });
}
