import { utimesSync } from "node:fs";
import { join } from "node:path";
import type { ExtendRequest } from "@sandport/core/driver";
import { goneError } from "@sandport/core/internal";
import { addDeadline } from "../lifetime/deadline-folder.ts";
import { fixedLifetimeError, moveDeadline } from "../lifetime/extension.ts";
import { errnoOf } from "./state/pipes.ts";
import { ACTIVITY_FILE, DEADLINES, readRecord, writeRecord } from "./state/records.ts";
import { endSandbox } from "./state/sandboxes.ts";
import type { StateFolder } from "./state/state-folder.ts";

export async function extendSandbox(
  state: StateFolder,
  id: string,
  request: ExtendRequest,
  signal: AbortSignal,
): Promise<Date> {
  const folder = state.path("sandboxes", id);
  const record = readRecord(folder);
  if (!record) throw goneError(id);
  if (record === "foreign" || record.maxTtlMs === undefined) throw fixedLifetimeError(id);
  noteActivity(folder);
  const expiresAt = await moveDeadline({ ...record, maxTtlMs: record.maxTtlMs }, request, (deadline) => {
    addDeadline(join(folder, DEADLINES), deadline);
    // 0.1.0 reads only the record, and ends a sandbox that it finds overdue.
    writeRecord(folder, { ...record, expiresAt: deadline });
  }).catch(unlessRemoved);
  if (expiresAt) return expiresAt;
  await endSandbox(state, id, signal);
  throw goneError(id);
}

/** For work on a sandbox that its guest does not see. */
export async function whileActive<T>(folder: string, work: () => Promise<T>): Promise<T> {
  noteActivity(folder);
  const timer = setInterval(noteActivity, 500, folder);
  return work().finally(() => clearInterval(timer));
}

/** Only a sandbox with an idle timeout has the file. */
function noteActivity(folder: string): void {
  try {
    utimesSync(join(folder, ACTIVITY_FILE), new Date(), new Date());
  } catch {}
}

function unlessRemoved(error: unknown): undefined {
  if (errnoOf(error) !== "ENOENT") throw error;
}
