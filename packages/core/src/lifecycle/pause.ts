import { amend, asSandboxError, SandboxError } from "../api/sandbox-error.ts";
import { goneError } from "../api/state-errors.ts";
import { poll } from "../delivery/poll.ts";
import type { Backend } from "./backend.ts";

export function requestPause(backend: Backend, id: string, signal: AbortSignal | undefined): Promise<void> {
  return moveTo(backend, id, "pause", signal);
}

export function requestResume(backend: Backend, id: string, signal: AbortSignal | undefined): Promise<void> {
  return moveTo(backend, id, "resume", signal);
}

/** Resolves once the backend shows the new state. */
async function moveTo(
  backend: Backend,
  id: string,
  operation: "pause" | "resume",
  signal: AbortSignal | undefined,
): Promise<void> {
  const { driver, budgets } = backend;
  const wanted = operation === "pause" ? "paused" : "running";
  const hasArrived = async (): Promise<true | undefined> => {
    const state = (await backend.get(id, signal))?.state ?? "terminated";
    if (state === "terminated") throw goneError(id);
    return state === wanted || undefined;
  };
  try {
    await backend.repeat({ operation, sandboxId: id, signal }, async (deadline) => driver[operation]?.(id, deadline));
  } catch (error) {
    // Backends refuse in many words when a sandbox is gone, or is already as asked.
    const worthLooking = !asSandboxError(error).retryable && !signal?.aborted;
    if (worthLooking && (await hasArrived())) return;
    throw error;
  }
  const arrived = await poll(hasArrived, { timeoutMs: budgets.readyMs, signal }).catch((error: unknown) => {
    throw SandboxError.is(error, "SANDBOX_GONE") ? error : amend(asSandboxError(error), { effect: "unknown" });
  });
  if (arrived) return;
  const message = `Sandbox ${id} was not ${wanted} ${budgets.readyMs} ms after ${operation}(). Call it again.`;
  throw new SandboxError("OUTCOME_UNKNOWN", message, { effect: "unknown", retryable: true, sandboxId: id });
}
