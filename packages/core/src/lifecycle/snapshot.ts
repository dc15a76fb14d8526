import { unsupported } from "../api/parse-input.ts";
import { asSandboxError, SandboxError } from "../api/sandbox-error.ts";
import { decodeSnapshotRef, encodeSnapshotRef, snapshotId } from "../formats/ref.ts";
import type { Backend } from "./backend.ts";
import { oldestFirst } from "./list.ts";

/** A snapshot copies a whole filesystem, so it gets the time of this many requests. */
const SNAPSHOT_REQUESTS = 10;

/** Gives the backend's id for it. */
export async function requestSnapshot(backend: Backend, id: string, signal: AbortSignal | undefined): Promise<string> {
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
  if (parsed.success) return parsed.data;
  throw new SandboxError("UNEXPECTED_RESPONSE", `${name} gave no usable id for the snapshot.`, { effect: "applied" });
}

export async function snapshotIdOf(
  backend: Backend,
  snapshot: unknown,
  signal: AbortSignal | undefined,
): Promise<string> {
  const { id, place } = decodeSnapshotRef(snapshot, backend.name);
  await backend.checkPlace("snapshot", place, signal);
  return id;
}

export async function listSnapshots(
  backend: Backend,
  signal: AbortSignal | undefined,
): Promise<{ snapshot: string; createdAt?: Date }[]> {
  const { listSnapshots: list } = backend.driver;
  if (!list) throw unsupported(`${backend.name} cannot list its snapshots. Keep what each snapshot() gives.`);
  const place = await backend.place(signal);
  const records = await backend.read({ operation: "listSnapshots", signal }, list);
  return oldestFirst(records).map(({ id, createdAt }) => ({
    snapshot: encodeSnapshotRef(backend.name, id, place),
    ...(createdAt && { createdAt }),
  }));
}

export async function deleteSnapshot(
  backend: Backend,
  snapshot: unknown,
  signal: AbortSignal | undefined,
): Promise<void> {
  const id = await snapshotIdOf(backend, snapshot, signal);
  await backend.repeat({ operation: "deleteSnapshot", signal }, async (deadline) =>
    backend.driver.deleteSnapshot?.(id, deadline),
  );
}
