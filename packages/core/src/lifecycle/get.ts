import type { SandboxError } from "../api/sandbox-error.ts";
import { recordsLostError, unreachableError } from "../api/state-errors.ts";
import type { SandboxRecord } from "../driver/driver.ts";
import type { SandboxAddress } from "../formats/ref.ts";
import type { Backend } from "./backend.ts";
import { connectionTo } from "./connections.ts";
import { examine, expiryOf } from "./examine.ts";
import { holdersOf } from "./list.ts";

/** A paused sandbox cannot say what its generation and its workdir are. */
export type PausedAddress = Pick<SandboxAddress, "id" | "expiresAt">;

type Found = Promise<SandboxAddress | PausedAddress | undefined>;

export async function getById(backend: Backend, id: string, signal: AbortSignal | undefined): Found {
  const record = await backend.get(id, signal);
  return record && firstAlive(backend, [{ ...record, id }], "id", signal);
}

export async function getByName(backend: Backend, name: string, signal: AbortSignal | undefined): Found {
  return firstAlive(backend, await holdersOf(backend, name, signal), "name", signal);
}

async function firstAlive(
  backend: Backend,
  records: SandboxRecord[],
  by: "id" | "name",
  signal: AbortSignal | undefined,
): Found {
  let failure: SandboxError | undefined;
  let unfinished: SandboxAddress | undefined;
  for (const [index, record] of records.entries()) {
    const { id } = record;
    const finding = await examine(backend, record, { signal });
    if (finding.is === "answering" && !finding.identity.ready) {
      // It may yet lose its name to another.
      if (by === "id" || !finding.identity.withheld) unfinished ??= finding.address;
      else failure ??= unreachableError(id, "is still being set up. getOrCreate by name waits for that.");
    } else if (finding.is === "answering") {
      await warnOfOtherHolders(backend, id, records.slice(index + 1), signal);
      return finding.address;
    }
    if (finding.is === "paused") {
      const known = connectionTo(backend, id).address;
      const expiresAt = known && !backend.capabilities.extend ? known.expiresAt : expiryOf(backend, record);
      return { ...known, id, expiresAt };
    }
    if (finding.is === "unreachable") failure ??= finding.error;
    if (finding.is === "starting" || (finding.is === "blank" && backend.driver.mayBeStarting(record))) {
      failure ??= unreachableError(
        id,
        "is still starting, or has lost sandport's records. getOrCreate by name deals with both.",
      );
    } else if (finding.is === "blank") {
      failure ??= recordsLostError("SANDBOX_UNREACHABLE", id);
    }
  }
  if (unfinished) return unfinished;
  if (failure) throw failure;
  return undefined;
}

/** Two sandboxes in use under one name mean that the backend listed one too late for their creators to see it. */
export async function warnOfOtherHolders(
  backend: Backend,
  chosenId: string,
  others: SandboxRecord[],
  signal: AbortSignal | undefined,
): Promise<void> {
  for (const other of others) {
    const finding = await examine(backend, other, { signal, budgetMs: 0 }).catch(() => undefined);
    // One that is not ready is losing its race.
    if (finding?.is !== "answering" || !finding.identity.ready) continue;
    const message = `Sandbox ${other.id} has the same name as ${chosenId}, which is older and is used from now on. A command may have run in each, even with one idempotency key. Terminate ${other.id} once nothing needs its files.`;
    backend.warn("getOrCreate", chosenId, message);
  }
}
