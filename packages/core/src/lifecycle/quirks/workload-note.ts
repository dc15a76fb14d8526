// Where a snapshot restarts the workload, any process may have to start it again, so it is noted inside the sandbox.
import { SandboxError } from "../../api/sandbox-error.ts";
import { createFiles } from "../../files/sandbox-files.ts";
import type { SandboxAddress } from "../../formats/ref.ts";
import {
  decodeWorkloadNote,
  encodeWorkloadNote,
  type Workload,
  workloadNotePath,
} from "../../formats/workload-note.ts";
import type { Backend } from "../backend.ts";
import { type Connection, connectionTo } from "../connections.ts";

const LONGEST_NOTE_BYTES = 16 * 1024 * 1024;

/** What this process started, with the conditions that a note leaves out. */
const started = new WeakMap<Connection, Workload>();

export async function noteWorkload(
  backend: Backend,
  { id, generation }: SandboxAddress,
  workload: Workload,
  signal: AbortSignal | undefined,
): Promise<void> {
  const connection = connectionTo(backend, id);
  started.set(connection, workload);
  const files = createFiles(connection.guest(generation).files);
  await files.write(workloadNotePath(id), encodeWorkloadNote(workload), { signal });
}

export async function recallWorkload(
  backend: Backend,
  { id, generation }: SandboxAddress,
): Promise<Workload | undefined> {
  const connection = connectionTo(backend, id);
  if (started.has(connection)) return started.get(connection);
  const path = workloadNotePath(id);
  const files = createFiles(connection.guest(generation).files);
  const bytes = await files.read(path, { length: LONGEST_NOTE_BYTES }).catch((error: unknown) => {
    if (!SandboxError.is(error, "FILE_NOT_FOUND")) throw error;
  });
  if (!bytes) return undefined;
  const workload = decodeWorkloadNote(Buffer.from(bytes).toString());
  if (workload) return workload;
  const message = `${path} is damaged, so the workload could not be started again. Remove it to go without.`;
  throw new SandboxError("GUEST_REFUSED", message, { effect: "none", sandboxId: id });
}
