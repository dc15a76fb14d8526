// A stored format: the workload, as JSON in a file inside its sandbox.
import * as z from "zod/mini";
import type { Command } from "../api/command.ts";
import type { WaitCondition } from "../api/job.ts";
import * as schemas from "../api/schemas.ts";

export interface Workload {
  readonly command: Command;
  readonly conditions: readonly WaitCondition[];
}

const note = z.object({ version: z.literal(1), command: schemas.command, conditions: z.array(schemas.waitCondition) });

/** It has the id, so that a restored copy does not take it for its own. */
export const workloadNotePath = (id: string): string => `/tmp/.sandport-workload-${id}.json`;

export function encodeWorkloadNote({ command, conditions }: Workload): string {
  // Sandboxed code can edit the note, and a RegExp of its choosing could hang the host.
  const safe = conditions.filter((wait) => !("log" in wait && wait.log instanceof RegExp));
  return JSON.stringify({ version: 1, command, conditions: safe });
}

/** Undefined for a damaged one. */
export function decodeWorkloadNote(text: string): Workload | undefined {
  try {
    return note.parse(JSON.parse(text)) as Workload;
  } catch {
    return undefined;
  }
}
