import { amend, asSandboxError, type SandboxError } from "../api/sandbox-error.ts";
import { goneError, unreachableError } from "../api/state-errors.ts";
import { withDeadline } from "../delivery/deadline.ts";
import { retryRead } from "../delivery/retry.ts";
import type { Guest, GuestIdentity } from "../driver/guest.ts";
import type { Backend } from "./backend.ts";
import { connectionTo } from "./connections.ts";

/** Time between two tries that the budget does not count. */
export interface Extension {
  readonly longestMs: number;
  /** Gives the time that it took. If it throws, no try follows. */
  waitOut(): Promise<number>;
}

interface Asking {
  readonly operation: "init" | "identify";
  readonly id: string;
  /** For all tries together. */
  readonly budgetMs: number;
  readonly signal: AbortSignal | undefined;
  readonly extension?: Extension | undefined;
}

/** A last try cut any shorter would report its own deadline, and hide why the others failed. */
const SHORTEST_TRY_MS = 1000;

/** Asks the guest until it answers. No try may use the whole of `readyMs`, so that one which hangs is followed by another. */
export function askGuest<T>(
  backend: Backend,
  { operation, id, budgetMs, signal, extension }: Asking,
  ask: (guest: Guest, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { requestMs, readyMs } = backend.budgets;
  const guest = connectionTo(backend, id).guest();
  let endsAt = performance.now() + budgetMs;
  let spent = false;
  const attempt = async (): Promise<T> => {
    const timeoutMs = Math.min(requestMs, readyMs / 2, Math.max(endsAt - performance.now(), SHORTEST_TRY_MS));
    try {
      return await withDeadline(operation, timeoutMs, signal, (deadline) => ask(guest, deadline));
    } catch (error) {
      const failure = await confirmed(backend, id, asSandboxError(error), signal);
      const extraMs = await extension?.waitOut().catch((verdict: SandboxError) => {
        throw amend(verdict, { retryable: false });
      });
      endsAt += extraMs ?? 0;
      spent = failure.retryable && performance.now() >= endsAt;
      throw spent ? amend(failure, { retryable: false }) : failure;
    }
  };
  const retrying = { operation, context: backend.context, signal, sandboxId: id };
  return retryRead(attempt, { ...retrying, budgetMs: budgetMs + (extension?.longestMs ?? 0) }).catch(
    (error: SandboxError) => {
      throw spent ? amend(error, { retryable: true }) : error;
    },
  );
}

export function identifyGuest(
  backend: Backend,
  id: string,
  budgetMs: number,
  signal: AbortSignal | undefined,
): Promise<GuestIdentity | "blank" | "replaced"> {
  const asking = { operation: "identify", id, budgetMs, signal } as const;
  return askGuest(backend, asking, (guest, deadline) => guest.identify(deadline));
}

/** A guest's word that the sandbox is gone counts only if a lookup agrees. The shell guest has looked already. */
async function confirmed(
  backend: Backend,
  id: string,
  error: SandboxError,
  signal: AbortSignal | undefined,
): Promise<SandboxError> {
  const { lookUp, channel } = backend.driver;
  if (error.code !== "SANDBOX_GONE" || !lookUp || channel) return error;
  const { state } = await lookUp(id, signal);
  return state === "terminated" ? goneError(id, error.cause) : unreachableError(id, "does not answer.", error.cause);
}
