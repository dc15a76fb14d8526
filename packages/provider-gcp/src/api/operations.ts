import { type ErrorCode, SandboxError } from "@sandport/core";
import { amend, asSandboxError } from "@sandport/core/internal";
import * as z from "zod/mini";
import type { Api } from "./api.ts";
import { resourceName } from "./names.ts";

export const operation = z.object({
  name: resourceName,
  done: z.optional(z.boolean()),
  error: z.optional(z.object({ code: z.optional(z.number()), message: z.optional(z.string()) })),
  response: z.optional(z.looseObject({ name: z.optional(resourceName) })),
});

/** A long-running operation. Its `response` may be partial. */
export type Operation = z.infer<typeof operation>;

/** By gRPC's numbers, which are no HTTP statuses. */
const ERROR_CODES: Record<number, ErrorCode> = {
  3: "INVALID_INPUT",
  5: "NOT_FOUND",
  7: "ACCESS_DENIED",
  8: "RATE_LIMITED",
  9: "CONFLICT",
  16: "ACCESS_DENIED",
};

export function startOperation(api: Api, path: string, body: object, signal: AbortSignal): Promise<Operation> {
  return api.call({ method: "POST", path, body, reply: operation }, signal);
}

export async function refreshOperation(api: Api, known: Operation, signal: AbortSignal): Promise<Operation> {
  if (known.done) return known;
  const request = { method: "GET", path: known.name, reply: operation } as const;
  return api.context.read("operation", (attempt) => api.call(request, attempt), signal);
}

export function operationFailure({ error }: Operation, what: string): SandboxError | undefined {
  if (!error) return undefined;
  const { code = 2, message = `error ${code}` } = error;
  return new SandboxError(ERROR_CODES[code] ?? "PROVIDER_UNAVAILABLE", `Google Cloud could not ${what}: ${message}`, {
    effect: "none",
    retryable: code === 8,
    cause: new Error(message),
  });
}

/** For a create that got no usable reply, and that no list has shown since. Another try looks before it makes one. */
export function neverListed(what: string, lost: SandboxError): SandboxError {
  const message = `The request for ${what} got no usable reply, and none has appeared. Try again. ${lost.message}`;
  return new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "unknown", retryable: true, cause: lost });
}

/** Gives the operation's response. The work was accepted, so a failure to follow it leaves its effect unknown. */
export async function finishOperation(
  api: Api,
  started: Operation,
  { what, timeoutMs, signal }: { what: string; timeoutMs: number; signal: AbortSignal },
): Promise<NonNullable<Operation["response"]>> {
  const check = async (): Promise<Operation | undefined> => {
    const latest = await refreshOperation(api, started, signal);
    return latest.done ? latest : undefined;
  };
  const finished = await api.context.poll(check, { timeoutMs, maxIntervalMs: 500, signal }).catch((error: unknown) => {
    throw amend(asSandboxError(error), { effect: "unknown" });
  });
  if (!finished) {
    const message = `Google Cloud did not ${what} within ${timeoutMs} ms. The operation is ${started.name}.`;
    throw new SandboxError("OUTCOME_UNKNOWN", message, { effect: "unknown" });
  }
  const failure = operationFailure(finished, what);
  if (failure) throw failure;
  return finished.response ?? {};
}
