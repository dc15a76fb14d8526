import type { Driver } from "@sandport/core/driver";
import { currentOwner, hasDied } from "./owner.ts";
import { type RecordFile, removeRecord } from "./records.ts";

export type Remover = Pick<Driver, "find" | "delete">;

/** A backend may still make a sandbox this long after its owner has died. A namespaces one ends with its create. */
const SETTLE_MS = 30_000;

/** Ends a dead owner's sandbox and then removes its record. Says whether that is done. */
export async function reap(driver: Remover, file: RecordFile, signal: AbortSignal): Promise<boolean> {
  const { record, pending, path } = file;
  if (record) {
    const { token, runtime, writtenAt } = record;
    const made = (await driver.find({ token }, signal)).filter(({ label }) => label?.includes(token));
    await Promise.all(made.map(({ id }) => driver.delete(id, signal)));
    const mayStillCome = pending && runtime !== "namespaces" && Math.abs(Date.now() - writtenAt) < SETTLE_MS;
    if (made.length === 0 && mayStillCome) return false;
  }
  await removeRecord(path);
  return true;
}

/** Those of `files` that are surely of this backend, and whose owner is surely dead. */
export async function orphansAmong(files: RecordFile[], runtime: string, backend: string): Promise<RecordFile[]> {
  const self = await currentOwner();
  const orphans: RecordFile[] = [];
  for (const file of files) {
    const { record } = file;
    if (record?.runtime === runtime && record.backend === backend && (await hasDied(record.owner, self))) {
      orphans.push(file);
    }
  }
  return orphans;
}
