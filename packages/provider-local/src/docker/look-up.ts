// No timer runs in a container that was never started, and a client's timer may have died. So whoever meets a sandbox
// that is past its time removes it.
import type { SandboxRecord } from "@sandport/core/driver";
import { extendedTo, isOverdue } from "../images/labels.ts";
import { type Containers, recordOf } from "./containers.ts";
import { type Deadline, readDeadlines, removeDeadlines } from "./deadlines.ts";
import { removeSandbox } from "./removal.ts";

export async function lookUp(
  containers: Containers,
  id: string,
  signal: AbortSignal,
): Promise<SandboxRecord | undefined> {
  const askedAt = Date.now();
  const [container, deadlines] = await Promise.all([
    containers.inspect(id, signal),
    readDeadlines(containers.engine, id, signal),
  ]);
  return container && unlessOverdue(containers, withLatest(recordOf(container), deadlines), askedAt, signal);
}

export async function findSandboxes(
  containers: Containers,
  filters: Record<string, string[]>,
  signal: AbortSignal,
): Promise<SandboxRecord[]> {
  const { engine } = containers;
  const askedAt = Date.now();
  const [records, deadlines] = await Promise.all([
    containers.list(filters, signal),
    readDeadlines(engine, undefined, signal),
  ]);
  const kept = await Promise.all(
    records.map((record) => unlessOverdue(containers, withLatest(record, deadlines), askedAt, signal)),
  );
  await removeDeadlines(
    engine,
    deadlines.filter(({ at }) => at < askedAt),
    signal,
  );
  return kept.filter((record) => record !== undefined);
}

export function withLatest(record: SandboxRecord, deadlines: readonly Deadline[]): SandboxRecord {
  return extendedTo(record, deadlines.find(({ id }) => id === record.id)?.at);
}

async function unlessOverdue(
  containers: Containers,
  record: SandboxRecord,
  askedAt: number,
  signal: AbortSignal,
): Promise<SandboxRecord | undefined> {
  if (!isOverdue(record, askedAt)) return record;
  await removeSandbox(containers, record.id, signal);
  return undefined;
}
