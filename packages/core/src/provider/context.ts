import { withDeadline } from "../delivery/deadline.ts";
import { poll } from "../delivery/poll.ts";
import { retryRead, sendOnce } from "../delivery/retry.ts";
import type { DriverContext } from "../drivers/driver-context.ts";
import { asSandboxError, SandboxError } from "../errors/sandbox-error.ts";
import type { Budgets, ProviderOptions } from "./provider-options.ts";

export function createContext(options: ProviderOptions, budgets: () => Budgets): DriverContext {
  const context: DriverContext = {
    scope: options.scope ?? "default",
    budgets,
    emit(event) {
      // A listener's failure, at once or later, must not change what happens to a sandbox.
      if (options.onEvent) (async () => options.onEvent?.(event))().catch(() => {});
    },
    read: (operation, request, signal) =>
      retryRead(() => callBackend(context, { operation, signal }, request), { operation, context, signal }),
    write(operation, request, signal, waitMs = 0) {
      const call = { operation, signal, timeoutMs: budgets().requestMs + waitMs };
      return sendOnce(() => callBackend(context, call, request), { operation, context, signal });
    },
    poll,
  };
  return context;
}

export interface BackendCall {
  readonly operation: string;
  readonly signal: AbortSignal | undefined;
  readonly sandboxId?: string | undefined;
  /** Default `requestMs`. */
  readonly timeoutMs?: number | undefined;
}

/** One request to the backend's own API, under a deadline, and reported as an event. */
export async function callBackend<T>(
  context: DriverContext,
  { operation, signal, sandboxId, timeoutMs = context.budgets().requestMs }: BackendCall,
  request: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const startedAt = performance.now();
  let sent: AbortSignal | undefined;
  let message = "Succeeded.";
  try {
    return await withDeadline(operation, timeoutMs, signal, (deadline) => {
      sent = deadline;
      return request(deadline);
    });
  } catch (error) {
    let failure = asSandboxError(error);
    // A silent API says nothing about the sandbox, and must never be taken as a reason to replace it.
    if (failure === sent?.reason && failure.code === "SANDBOX_UNREACHABLE") {
      failure = new SandboxError("PROVIDER_UNAVAILABLE", failure.message, { ...failure });
    }
    message = `Failed with ${failure.code}.`;
    throw failure;
  } finally {
    const durationMs = performance.now() - startedAt;
    if (sent) context.emit({ type: "request", operation, message, durationMs, ...(sandboxId && { sandboxId }) });
  }
}
