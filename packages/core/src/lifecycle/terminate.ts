import { amend, asSandboxError, messageOf, SandboxError } from "../api/sandbox-error.ts";
import { poll } from "../delivery/poll.ts";
import type { Backend } from "./backend.ts";
import { forgetConnection } from "./connections.ts";
import { noteEnded } from "./held-connections.ts";

/** Resolves once the sandbox is seen gone. */
export async function terminate(backend: Backend, id: string, signal: AbortSignal | undefined): Promise<void> {
  const { driver } = backend;
  try {
    await backend.repeat({ operation: "delete", sandboxId: id, signal }, (deadline) => driver.delete(id, deadline));
  } catch (error) {
    const mayBeGone = SandboxError.is(error, "SANDBOX_GONE") || SandboxError.is(error, "NOT_FOUND");
    if (!mayBeGone) throw amend(asSandboxError(error), { sandboxId: id });
  }
  await driver.confirmDelete(id, signal);
  noteEnded(backend.name, id);
  await forgetConnection(backend, id);
}

/** Deletes a sandbox that no caller will get, whatever became of the caller's signal. Says whether it is gone. */
export async function discard(backend: Backend, id: string): Promise<boolean> {
  try {
    await terminate(backend, id, undefined);
    return true;
  } catch (error) {
    const message = `The sandbox could not be deleted, and may run until its lifetime ends. ${messageOf(error)}`;
    backend.warn("delete", id, message);
    return false;
  }
}

export async function waitUntilGone(backend: Backend, id: string, signal: AbortSignal | undefined): Promise<void> {
  const { terminateMs } = backend.budgets;
  const isGone = async (): Promise<true | undefined> => {
    const record = await backend.get(id, signal);
    return !record || (record.state === "terminated" && !record.ending) || undefined;
  };
  const gone = await poll(isGone, { timeoutMs: terminateMs, signal }).catch((error: unknown) => {
    throw amend(asSandboxError(error), { effect: "unknown", sandboxId: id });
  });
  if (gone) return;
  const message = `Sandbox ${id} was still there ${terminateMs} ms after its delete, and may still be running. Terminate it again.`;
  throw new SandboxError("OUTCOME_UNKNOWN", message, { effect: "unknown", retryable: true, sandboxId: id });
}
