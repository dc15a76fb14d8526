// Where a snapshot restarts the workload, any process may have to start it again, so it is noted inside the sandbox.
import * as z from "zod/mini";
import { SandboxError } from "../errors/sandbox-error.ts";
import { createFiles } from "../files/sandbox-files.ts";
import type { Backend } from "../provider/backend.ts";
import type { SandboxAddress } from "../sandbox/ref.ts";
import * as schemas from "../validation/schemas.ts";
import type { Workload } from "./workload.ts";

const LONGEST_RECORD_BYTES = 16 * 1024 * 1024;
const record = z.object({
  version: z.literal(1),
  command: schemas.command,
  conditions: z.array(schemas.waitCondition),
});

/** It has the id, so that a restored copy does not take it for its own. */
const pathFor = (id: string): string => `/tmp/.sandport-workload-${id}.json`;

export async function noteWorkload(
  backend: Backend,
  { id, generation }: SandboxAddress,
  workload: Workload,
  signal: AbortSignal | undefined,
): Promise<void> {
  const connection = backend.connections.open(id);
  connection.workload = workload;
  // Sandboxed code can edit the note, and a RegExp of its choosing could hang the host.
  const conditions = workload.conditions.filter((wait) => !("log" in wait && wait.log instanceof RegExp));
  const text = JSON.stringify({ version: 1, command: workload.command, conditions });
  await createFiles(connection.guest(generation).files).write(pathFor(id), text, { signal });
}

export async function recallWorkload(
  backend: Backend,
  { id, generation }: SandboxAddress,
): Promise<Workload | undefined> {
  const connection = backend.connections.open(id);
  if (connection.workload) return connection.workload;
  const files = createFiles(connection.guest(generation).files);
  try {
    const bytes = await files.read(pathFor(id), { length: LONGEST_RECORD_BYTES });
    return record.parse(JSON.parse(Buffer.from(bytes).toString())) as Workload;
  } catch (error) {
    if (SandboxError.is(error, "FILE_NOT_FOUND")) return undefined;
    if (SandboxError.is(error)) throw error;
    const message = `${pathFor(id)} is damaged, so the workload could not be started again. Remove it to go without.`;
    throw new SandboxError("GUEST_REFUSED", message, { effect: "none", sandboxId: id });
  }
}
