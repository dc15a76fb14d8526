import * as z from "zod/mini";
import { parseInput } from "../api/parse-input.ts";
import type { SandboxInfo } from "../api/sandbox.ts";
import * as schemas from "../api/schemas.ts";
import { requireCapability } from "../api/supports.ts";
import type { SandboxRecord } from "../driver/driver.ts";
import { decodeLabel, nameKeyOf } from "../formats/label.ts";
import type { Backend } from "./backend.ts";
import { neverSetUp } from "./orphans/never-set-up.ts";

const listOptions = z.partial(
  z.strictObject({ labels: schemas.labels, orphans: z.boolean("must be true or false"), signal: schemas.signal }),
);

/** Every process puts the same records in the same order. */
export function oldestFirst<T extends Pick<SandboxRecord, "id" | "createdAt">>(records: readonly T[]): T[] {
  const createdAtMs = (record: T): number => record.createdAt?.getTime() ?? Number.MAX_SAFE_INTEGER;
  return records.toSorted((a, b) => createdAtMs(a) - createdAtMs(b) || (a.id < b.id ? -1 : 1));
}

/** The token of the create that made it. */
export function tokenOf(backend: Backend, { label }: SandboxRecord): string | undefined {
  return decodeLabel(backend.context.scope, label)?.token;
}

export function madeWith(backend: Backend, token: string | undefined, records: SandboxRecord[]): SandboxRecord[] {
  return records.filter((record) => tokenOf(backend, record) === token).map((record) => backend.checked(record));
}

export function infoOf(backend: Backend, record: SandboxRecord): SandboxInfo {
  const { id, state, label, createdAt, expiresAt, labels } = record;
  const name = decodeLabel(backend.context.scope, label)?.name;
  return {
    id,
    ...(name && { name }),
    state,
    ...(createdAt && { createdAt }),
    ...(expiresAt && { expiresAt }),
    ...(labels && { labels }),
  };
}

/** Some backends go on listing what has ended, and others do not, so it is left out everywhere. */
export async function listSandboxes(backend: Backend, options: unknown = {}): Promise<SandboxInfo[]> {
  const { labels: wanted, orphans, signal } = parseInput(listOptions, options, "options");
  if (wanted) requireCapability(backend, "labels", "options.labels");
  const records = await backend.find({}, signal);
  const ours = records.filter(
    ({ label, state, labels }) =>
      state !== "terminated" && decodeLabel(backend.context.scope, label) && hasAll(labels, wanted),
  );
  const checked = oldestFirst(ours).map((record) => backend.checked(record));
  return (orphans ? await neverSetUp(backend, checked, signal) : checked).map((record) => infoOf(backend, record));
}

function hasAll(labels: SandboxRecord["labels"] = {}, wanted: SandboxRecord["labels"] = {}): boolean {
  return Object.entries(wanted).every(([key, value]) => labels[key] === value);
}

/** The records that carry a name, oldest first. */
export async function holdersOf(
  backend: Backend,
  name: string,
  signal: AbortSignal | undefined,
): Promise<SandboxRecord[]> {
  const holders = await backend.driver.findHolders(nameKeyOf(backend.context.scope, name), signal);
  return oldestFirst(holders).map((record) => backend.checked(record));
}
