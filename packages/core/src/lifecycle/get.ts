import type { SandboxRecord } from "../drivers/driver.ts";
import type { SandboxError } from "../errors/sandbox-error.ts";
import type { Backend } from "../provider/backend.ts";
import type { SandboxAddress } from "../sandbox/ref.ts";
import { examine, expiryOf } from "./examine.ts";
import { holdersOf } from "./list.ts";
import { unreachableError } from "./state-errors.ts";

/** A paused sandbox cannot say what its generation and its workdir are. */
export type PausedAddress = Pick<SandboxAddress, "id" | "expiresAt">;

type Found = Promise<SandboxAddress | PausedAddress | undefined>;

export async function getById(backend: Backend, id: string, signal: AbortSignal | undefined): Found {
  const record = await backend.get(id, signal);
  return record && firstAlive(backend, [{ ...record, id }], signal);
}

export async function getByName(backend: Backend, name: string, signal: AbortSignal | undefined): Found {
  return firstAlive(backend, await holdersOf(backend, name, signal), signal);
}

async function firstAlive(backend: Backend, records: SandboxRecord[], signal: AbortSignal | undefined): Found {
  let failure: SandboxError | undefined;
  for (const record of records) {
    const { id } = record;
    const finding = await examine(backend, record, { signal });
    if (finding.is === "answering") return finding.address;
    if (finding.is === "paused")
      return backend.connections.open(id).address ?? { id, expiresAt: expiryOf(backend, record) };
    if (finding.is === "unreachable") failure ??= finding.error;
    if (finding.is === "starting") failure ??= unreachableError(id, "is still starting. getOrCreate waits for it.");
  }
  if (failure) throw failure;
  return undefined;
}
