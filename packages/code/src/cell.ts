// Runs one cell as one job, and makes a result of the job's frames.
import { type CommandEnd, SandboxError } from "@sandport/core";
import { LANGUAGES } from "./languages.ts";
import { TEN_YEARS_MS } from "./options.ts";
import { cellScript } from "./scripts.ts";
import type { Server } from "./server.ts";
import { Transcript } from "./transcript.ts";
import type { CellOptions, CellResult } from "./types.ts";

const DEFAULT_TIMEOUT_MS = 10 * 60 * 1000;
/** More than the frames of a cell that reaches every cap, even a byte at a time. */
const MOST_FRAME_BYTES = 128 * 1024 * 1024;
/** The exit codes of shell/cell.sh. */
const NOT_TAKEN = 3;
const NOT_STORED = 4;

type Ending = Omit<CommandEnd, "type">;

export async function runCell(
  { sandbox, id, language }: Server,
  code: string,
  options: CellOptions,
): Promise<CellResult> {
  const { timeoutMs = DEFAULT_TIMEOUT_MS, idempotencyKey, onOutput, signal } = options;
  const script = cellScript(id, (await LANGUAGES[language].rewrite?.(code)) ?? code, timeoutMs);
  // The server keeps the time, since only it knows when the cell's turn comes.
  const job = { timeoutMs: TEN_YEARS_MS, idempotencyKey, signal };
  const transcript = new Transcript(onOutput);
  if (!onOutput) {
    // A stream would answer at the first output, and need a second request for the rest.
    const { stdout, ...ending } = await sandbox.run(script, { ...job, maxOutputBytes: MOST_FRAME_BYTES });
    if (ending.truncated) throw outputMissing(ending.jobId);
    transcript.add(stdout);
    return resultOf(transcript, ending);
  }
  let ending: Ending | undefined;
  let gap = false;
  for await (const event of sandbox.stream(script, job)) {
    if (event.type === "end") ending = event;
    else gap ||= event.skippedBytes > 0;
    if (event.type === "stdout" && !gap) transcript.add(event.text);
  }
  // A stream stops only at an ending, or by throwing.
  const end = ending as Ending;
  if (gap || end.truncated) throw outputMissing(end.jobId);
  return resultOf(transcript, end);
}

function resultOf(transcript: Transcript, { status, exitCode, jobId }: Ending): CellResult {
  if (transcript.complete) return transcript.result();
  if (exitCode === 0) return transcript.crash("The interpreter was ended during this cell.");
  if (exitCode === NOT_TAKEN) return transcript.crash("The interpreter had ended before this cell, which did not run.");
  if (exitCode === NOT_STORED) {
    const message = "The cell did not run, as the sandbox had no room for it. Free some in /dev/shm or on its disk.";
    throw new SandboxError("GUEST_REFUSED", message, { effect: "none", errno: "ENOSPC", jobId });
  }
  const how = exitCode === null ? status : `ended with code ${exitCode}`;
  const message = `The cell's job was ${how} before it had a result, which interrupts the cell. It may have run in part.`;
  throw new SandboxError("OUTCOME_UNKNOWN", message, { effect: "unknown", jobId });
}

function outputMissing(jobId: string): SandboxError {
  const message = "The sandbox did not keep this cell's result: its disk is full, or newer output took the room.";
  return new SandboxError("OUTCOME_UNKNOWN", message, { effect: "unknown", jobId });
}
