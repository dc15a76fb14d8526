import { withDeadline } from "../delivery/deadline.ts";
import { retryRead } from "../delivery/retry.ts";
import { amend, asSandboxError, type SandboxError } from "../errors/sandbox-error.ts";
import type { Guest } from "../guest/guest.ts";
import type { Backend } from "../provider/backend.ts";
import { goneError, unreachableError } from "./state-errors.ts";

export interface ProbeOptions {
  readonly operation: "init" | "identify";
  readonly id: string;
  /** For all tries together. */
  readonly budgetMs: number;
  readonly signal: AbortSignal | undefined;
}

/** A last try cut any shorter would report its own deadline, and hide why the others failed. */
const SHORTEST_TRY_MS = 1000;

/** Asks the guest until it answers. No try may use the whole of `readyMs`, so that one which hangs is followed by another. */
export function probe<T>(
  backend: Backend,
  { operation, id, budgetMs, signal }: ProbeOptions,
  ask: (guest: Guest, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { requestMs, readyMs } = backend.budgets;
  const guest = backend.connections.open(id).guest();
  const endsAt = performance.now() + budgetMs;
  let spent = false;
  const attempt = async (): Promise<T> => {
    const timeoutMs = Math.min(requestMs, readyMs / 2, Math.max(endsAt - performance.now(), SHORTEST_TRY_MS));
    try {
      return await withDeadline(operation, timeoutMs, signal, (deadline) => ask(guest, deadline));
    } catch (error) {
      const failure = await confirmed(backend, id, asSandboxError(error), signal);
      spent = failure.retryable && performance.now() >= endsAt;
      throw spent ? amend(failure, { retryable: false }) : failure;
    }
  };
  return retryRead(attempt, { operation, context: backend.context, signal, sandboxId: id, budgetMs }).catch(
    (error: SandboxError) => {
      throw spent ? amend(error, { retryable: true }) : error;
    },
  );
}

/** A guest's word that the sandbox is gone counts only if a lookup agrees. The shell guest has looked already. */
async function confirmed(
  backend: Backend,
  id: string,
  error: SandboxError,
  signal: AbortSignal | undefined,
): Promise<SandboxError> {
  if (error.code !== "SANDBOX_GONE" || backend.driver.bootsOnCall || backend.driver.channel) return error;
  const state = await backend.stateOf(id, signal);
  return state === "terminated" ? goneError(id, error.cause) : unreachableError(id, "does not answer.", error.cause);
}
