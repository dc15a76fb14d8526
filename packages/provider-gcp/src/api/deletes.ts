import { SandboxError } from "@sandport/core";
import type { Api } from "./api.ts";
import { lastPart } from "./names.ts";
import { finishOperation, type Operation, operation, operationFailure } from "./operations.ts";
import { ignoreMissing } from "./refusal.ts";

/** Sends one request, and gives its operation. Undefined if there was nothing to delete. */
export async function startDelete(api: Api, name: string, signal: AbortSignal): Promise<Operation | undefined> {
  const started = await api.call({ method: "DELETE", path: name, reply: operation }, signal).catch(ignoreMissing);
  const failure = started && deleteFailure(started, name);
  if (failure) throw failure;
  return started;
}

/** Any operation can end with an error. Finding nothing to delete is none. */
export function deleteFailure(latest: Operation, name: string): SandboxError | undefined {
  const failure = operationFailure(latest, `delete ${lastPart(name)}`);
  return failure?.code === "NOT_FOUND" ? undefined : failure;
}

/** Throws if the delete is seen to fail. One that takes long, or that cannot be followed, stands as accepted. */
export async function confirmDelete(
  api: Api,
  name: string,
  started: Operation | undefined,
  signal: AbortSignal,
): Promise<void> {
  if (!started) return;
  const wait = { what: `delete ${lastPart(name)}`, timeoutMs: api.context.budgets().requestMs / 2, signal };
  await finishOperation(api, started, wait).catch((error: unknown) => {
    const isFailure = SandboxError.is(error) && error.effect === "none" && error.code !== "NOT_FOUND";
    if (isFailure || signal.aborted) throw error;
  });
}

/** For a caller that does not retry. */
export async function deleteResource(
  api: Api,
  operationName: string,
  name: string,
  signal: AbortSignal,
): Promise<void> {
  const started = await api.context.read(operationName, (attempt) => startDelete(api, name, attempt), signal);
  await confirmDelete(api, name, started, signal);
}
