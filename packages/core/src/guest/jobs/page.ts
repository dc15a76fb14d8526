import type { CommandEnd } from "../../api/command.ts";
import { SandboxError } from "../../api/sandbox-error.ts";
import type { OutputPage, OutputPiece, Position, ReadPlan } from "../../driver/guest.ts";
import { isKeyed } from "../../formats/job-id.ts";
import type { PlanWords } from "../protocol.ts";
import type { Link } from "../wire/link.ts";
import { hundredths } from "../wire/quote.ts";
import { type Frame, garbled, wordsOf } from "../wire/reply.ts";

const EVERYTHING = 999_999_999_999_999;

/** "lost": the job's supervision died, so nobody saw how it ended. */
export type Ending = CommandEnd | "lost";

export interface Page extends Omit<OutputPage, "end"> {
  readonly ending: Ending | undefined;
  /** Past `next` where the first bytes of a character were held back. */
  readonly seen: Position;
  /** Whether the guest had more than the page could carry, and the job is still running or has ended. */
  readonly backlog: "running" | "ended" | undefined;
}

export function planWords(link: Link, plan: ReadPlan, from: Position, seen: Position): PlanWords {
  const lease = hundredths(link.context.budgets().abandonMs);
  const newest = Math.min(plan.newestBytes ?? EVERYTHING, EVERYTHING);
  return [
    hundredths(plan.waitMs),
    plan.until,
    lease,
    link.pageBytes,
    newest,
    from.stdout,
    from.stderr,
    seen.stdout,
    seen.stderr,
    plan.paces ? 1 : 0,
  ];
}

export function parseEnding(jobId: string, frame: Frame | undefined): Ending {
  const [status, code, durationMs, signals, ended, survivors] = wordsOf("end", frame);
  if (status === "lost") return status;
  const exitCode = status === "exited" ? Number(code) : null;
  if (exitCode !== null && !(exitCode <= 255)) throw garbled("has no valid exit code");
  const cleanup = { signals: signals === "-" ? [] : signals.split(",").map((name) => `SIG${name}`), ended, survivors };
  return { type: "end", jobId, status, exitCode, ok: exitCode === 0, durationMs, cleanup };
}

export function lostError(link: Link, jobId: string): SandboxError {
  const message = `Job ${jobId} was lost: its supervision died, or the sandbox came back from a pause without its processes. It runs no more, and may have run in part or in full.`;
  return new SandboxError("OUTCOME_UNKNOWN", message, {
    effect: "unknown",
    retryable: isKeyed(jobId),
    jobId,
    sandboxId: link.sandboxId,
  });
}

export function parsePage(jobId: string, from: Position, [err, out, end]: readonly Frame[]): Page {
  const ending = end && parseEnding(jobId, end);
  const pieces: OutputPiece[] = [];
  const seen = { ...from };
  let next = from;
  let backlog = false;
  for (const [type, name, frame] of [
    ["stdout", "out", out],
    ["stderr", "err", err],
  ] as const) {
    const [offset, size] = wordsOf(name, frame);
    const { body } = frame as Frame;
    // Only a cursor from another sandbox can lie beyond the output.
    if (size < from[type] && body.length === 0) continue;
    if (offset < from[type] || offset + body.length > size) throw garbled("has output out of place");
    seen[type] = offset + body.length;
    const last = ending !== undefined && seen[type] === size;
    // A page this short, with more to come, stops at a gap: the rest of its character is lost.
    const beforeGap = body.length < 4 && seen[type] < size;
    const data = last || beforeGap ? body : body.subarray(0, body.length - unfinishedBytes(body));
    backlog ||= seen[type] < size;
    if (data.length === 0 && offset === from[type]) continue;
    next = { ...next, [type]: offset + data.length };
    pieces.push({ type, data: new Uint8Array(data), skippedBytes: offset - from[type], next });
  }
  return {
    pieces,
    next,
    seen,
    ...(backlog ? { backlog: ending ? "ended" : "running", ending: undefined } : { backlog: undefined, ending }),
  };
}

/** How many bytes at the end are the start of a UTF-8 character whose rest has not come. */
export function unfinishedBytes(bytes: Uint8Array): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back] as number;
    if (byte < 0x80 || byte > 0xf4) return 0;
    if (byte >= 0xc0) return (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) > back ? back : 0;
  }
  return 0;
}
