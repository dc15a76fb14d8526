import { SandboxError } from "@sandport/core";
import { type OutputPage, START } from "@sandport/core/internal";
import { type Invocation, STREAM_BUDGET } from "../agent/agent-client.ts";
import { commandEnd, outcomeOfError } from "./endings.ts";
import { pageOf } from "./output-pages.ts";
import type { Session, Signal } from "./session.ts";

/** A longer call may be cut by the relay. */
export const LONGEST_EXEC_MS = 30_000;

/** A whole command in one request, which is sent once. */
export async function exec(
  session: Session,
  jobId: string,
  invocation: Invocation,
  signal: Signal,
): Promise<OutputPage> {
  const startedAt = performance.now();
  const send = (attempt: AbortSignal) => session.agent.exec(invocation, STREAM_BUDGET, attempt);
  const { frames, ending, flaw } = await session.write("exec", send, signal, invocation.timeoutMs);
  if (flaw === "foreign") {
    const message = "The server in the sandbox answered exec with something other than frames. Is it an agent?";
    throw new SandboxError("GUEST_REFUSED", message, { effect: "unknown", sandboxId: session.agent.sandboxId });
  }
  if (!ending) {
    throw session.unknown(
      "The command",
      flaw === "unfinished" ? "Its output has no ending." : "A frame did not decode.",
    );
  }
  const outcome = ending.t === "exit" ? { exitCode: ending.code } : outcomeOfError(session, ending);
  if (SandboxError.is(outcome)) throw outcome;
  const truncated = ending.t === "exit" && ending.truncated;
  return { ...pageOf(frames, START, { last: true }), truncated, end: commandEnd(jobId, outcome, startedAt) };
}
