import { invalidInput } from "../api/parse-input.ts";

/** How far each stream has been read. The numbers mean what the guest says: the shell guest counts bytes. */
export interface Position {
  readonly stdout: number;
  readonly stderr: number;
}

export const START: Position = { stdout: 0, stderr: 0 };

// Callers store cursors between requests, so the form carries a version: c1.<job>.<stdout>.<stderr>.
const CURSOR = /^c1\.([\w-]{1,128})\.(\d{1,16})\.(\d{1,16})$/;

export function encodeCursor(jobId: string, { stdout, stderr }: Position): string {
  return `c1.${jobId}.${stdout}.${stderr}`;
}

export function decodeCursor(jobId: string, cursor: string | undefined): Position {
  if (cursor === undefined) return START;
  const [, job, stdout, stderr] = CURSOR.exec(cursor) ?? [];
  const position = { stdout: Number(stdout), stderr: Number(stderr) };
  if (!Number.isSafeInteger(position.stdout) || !Number.isSafeInteger(position.stderr)) {
    throw invalidInput("options.cursor is not a cursor. Pass one from a chunk or a poll, unchanged.");
  }
  if (job !== jobId) throw invalidInput(`options.cursor belongs to job ${job}, not to ${jobId}.`);
  return position;
}
