import { asSandboxError, SandboxError } from "../errors/sandbox-error.ts";
import type { Backend } from "../provider/backend.ts";
import { decodeSnapshotRef, encodeSnapshotRef, snapshotId } from "../sandbox/ref.ts";

/** A snapshot copies a whole filesystem, so it gets the time of this many requests. */
const SNAPSHOT_REQUESTS = 10;

export async function takeSnapshot(backend: Backend, id: string, signal: AbortSignal | undefined): Promise<string> {
  const { driver, budgets, name } = backend;
  const call = { operation: "snapshot", sandboxId: id, signal, timeoutMs: budgets.requestMs * SNAPSHOT_REQUESTS };
  const taken = await backend
    .write(call, async (deadline) => driver.snapshot?.(id, deadline))
    .catch((error: unknown) => {
      const failure = asSandboxError(error);
      if (failure.effect !== "unknown" || failure.code === "ABORTED") throw failure;
      const message = `A snapshot of sandbox ${id} may have been taken, but no reply says so. ${failure.message}`;
      throw new SandboxError("OUTCOME_UNKNOWN", message, { effect: "unknown", sandboxId: id, cause: failure.cause });
    });
  const parsed = snapshotId.safeParse(taken);
  if (parsed.success) return encodeSnapshotRef(name, parsed.data);
  throw new SandboxError("UNEXPECTED_RESPONSE", `${name} gave no usable id for the snapshot.`, { effect: "applied" });
}

export async function deleteSnapshot(
  backend: Backend,
  snapshot: unknown,
  signal: AbortSignal | undefined,
): Promise<void> {
  const id = decodeSnapshotRef(snapshot, backend.name);
  await backend.repeat({ operation: "deleteSnapshot", signal }, async (deadline) =>
    backend.driver.deleteSnapshot?.(id, deadline),
  );
}
