import type { Budgets, ProviderEvent, ProviderOptions } from "../api/provider-options.ts";
import { asSandboxError, SandboxError } from "../api/sandbox-error.ts";
import { withDeadline } from "../delivery/deadline.ts";
import { failureFields } from "../delivery/failure-fields.ts";
import { poll } from "../delivery/poll.ts";
import { retryRead, sendOnce } from "../delivery/retry.ts";
import { traceEvent } from "../delivery/spans.ts";
import type { DriverContext } from "./driver-context.ts";

/** By the signal of a listing under way: what gives it time for more pages. */
const listings = new WeakMap<AbortSignal, () => void>();

export function createContext(options: ProviderOptions, budgets: () => Budgets): DriverContext {
  const context: DriverContext = {
    scope: options.scope ?? "default",
    budgets,
    emit: (event) => emitTo(options, event),
    read(operation, request, signal) {
      if (signal) listings.get(signal)?.();
      return retryRead(() => callBackend(context, { operation, signal }, request), { operation, context, signal });
    },
    write(operation, request, signal, waitMs = 0) {
      const call = { operation, signal, timeoutMs: budgets().requestMs + waitMs };
      return sendOnce(() => callBackend(context, call, request), { operation, context, signal });
    },
    poll,
  };
  return context;
}

export function emitTo(options: ProviderOptions, event: ProviderEvent): void {
  // A listener's failure, at once or later, must not change what happens to a sandbox.
  if (options.onEvent) (async () => options.onEvent?.(event))().catch(() => {});
  if (options.tracer) traceEvent(options.tracer, event);
}

export interface BackendCall {
  readonly operation: string;
  readonly signal: AbortSignal | undefined;
  readonly sandboxId?: string | undefined;
  /** Default `requestMs`. */
  readonly timeoutMs?: number | undefined;
  /** It gets `retryMs` more once it goes on to a second page. Otherwise one page that hangs would cost all of them. */
  readonly paged?: boolean | undefined;
}

/** One request to the backend's own API, under a deadline, and reported as an event. */
export async function callBackend<T>(
  context: DriverContext,
  { operation, signal, sandboxId, paged, timeoutMs = context.budgets().requestMs }: BackendCall,
  request: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const startedAt = performance.now();
  let sent: AbortSignal | undefined;
  let outcome = { message: "Succeeded." };
  try {
    return await withDeadline(operation, timeoutMs, signal, (deadline, moveTo) => {
      sent = deadline;
      if (paged) listings.set(deadline, () => moveTo(timeoutMs + context.budgets().retryMs));
      return request(deadline);
    });
  } catch (error) {
    let failure = asSandboxError(error);
    // A silent API says nothing about the sandbox, and must never be taken as a reason to replace it.
    if (failure === sent?.reason && failure.code === "SANDBOX_UNREACHABLE") {
      failure = new SandboxError("PROVIDER_UNAVAILABLE", failure.message, { ...failure });
    }
    outcome = { message: `Failed with ${failure.code}.`, ...failureFields(failure) };
    throw failure;
  } finally {
    const durationMs = performance.now() - startedAt;
    if (sent) context.emit({ type: "request", operation, ...outcome, durationMs, ...(sandboxId && { sandboxId }) });
  }
}
