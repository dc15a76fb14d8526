import type { SandboxRecord } from "../drivers/driver.ts";
import type { Backend } from "../provider/backend.ts";
import type { SandboxInfo } from "../sandbox/sandbox.ts";
import { decodeLabel, nameKeyOf } from "./label.ts";

/** Every process puts the same records in the same order. */
export function oldestFirst(records: readonly SandboxRecord[]): SandboxRecord[] {
  const createdAtMs = (record: SandboxRecord): number => record.createdAt?.getTime() ?? Number.MAX_SAFE_INTEGER;
  return records.toSorted((a, b) => createdAtMs(a) - createdAtMs(b) || (a.id < b.id ? -1 : 1));
}

export function infoOf(backend: Backend, { id, state, label, createdAt, expiresAt }: SandboxRecord): SandboxInfo {
  const name = decodeLabel(backend.context.scope, label)?.name;
  return { id, ...(name && { name }), state, ...(createdAt && { createdAt }), ...(expiresAt && { expiresAt }) };
}

/** Some backends go on listing what has ended, and others do not, so it is left out everywhere. */
export async function listSandboxes(backend: Backend, signal: AbortSignal | undefined): Promise<SandboxInfo[]> {
  const records = await backend.find({}, signal);
  const ours = records.filter(
    ({ label, state }) => state !== "terminated" && decodeLabel(backend.context.scope, label),
  );
  return oldestFirst(ours).map((record) => infoOf(backend, backend.checked(record)));
}

/** The records that carry a name, oldest first. */
export async function holdersOf(
  backend: Backend,
  name: string,
  signal: AbortSignal | undefined,
): Promise<SandboxRecord[]> {
  const { scope } = backend.context;
  const nameKey = nameKeyOf(scope, name);
  const records = await backend.find({ nameKey }, signal);
  const holders = records.filter(
    ({ label }) => backend.driver.bootsOnCall || decodeLabel(scope, label)?.nameKey === nameKey,
  );
  return oldestFirst(holders).map((record) => backend.checked(record));
}
