import { SandboxError } from "../../api/sandbox-error.ts";
import { type Attempt, runOnce } from "../../delivery/run-once.ts";
import type { ReadPlan } from "../../driver/guest.ts";
import { START } from "../../formats/cursor.ts";
import { isKeyed } from "../../formats/job-id.ts";
import { randomId } from "../../formats/random-id.ts";
import type { PlanWords, WordsOf } from "../protocol.ts";
import type { Link } from "../wire/link.ts";
import { hundredths } from "../wire/quote.ts";
import { type Frame, wordsOf } from "../wire/reply.ts";
import { type Page, parsePage, planWords } from "./page.ts";
import { type GuestSpec, sendSpec } from "./spec.ts";

export interface StartRequest {
  readonly spec: GuestSpec;
  readonly plan: ReadPlan;
  readonly signal: AbortSignal | undefined;
  /** For messages. */
  readonly program?: string | undefined;
  readonly cwd?: string | undefined;
  /** Earlier jobs whose output may go. They ride along, to save a request. */
  readonly released: readonly string[];
  /** Gives the error for an abort that came after the job had started. */
  stop(): Promise<SandboxError>;
}

/** Enough for a short command to end within its start, even when no call may wait long. */
const BRIEF_WAIT_MS = 100;

type Refusal = Exclude<WordsOf<"refused">[0], "fenced">;

export async function startJob(link: Link, request: StartRequest): Promise<Page> {
  const { spec, plan, signal } = request;
  const { text, discard } = await sendSpec(link, spec, signal);
  // How long the guest waits for its dispatcher to take the job, before it fences the attempt.
  const patienceMs = Math.min(link.longestWaitMs, link.context.budgets().requestMs / 2);
  const attempt = (): Attempt<Page | Refusal> => {
    const identity = [spec.jobId, randomId(), spec.fingerprint] as const;
    const parse = (frames: Frame[]): Page | Refusal | "fenced" => parseVerdict(spec.jobId, frames);
    const planFor = (waitMs: number): PlanWords => planWords(link, { ...plan, waitMs }, START, START);
    return {
      start: (signal) =>
        link.slots.linger((mayLinger) => {
          const waitMs = Math.min(plan.waitMs, mayLinger ? link.longestWaitMs : briefWaitMs(link));
          const args = [
            ...identity,
            hundredths(patienceMs),
            request.released.join(" "),
            text,
            ...planFor(waitMs),
          ] as const;
          return link.send({ operation: "start", args, needs: spec.needs, waitMs, parse }, signal);
        }),
      resolve: (signal) => link.send({ operation: "resolve", args: [...identity, ...planFor(0)], parse }, signal),
    };
  };
  try {
    const verdict = await runOnce({
      ...link.retrying("start", signal),
      jobId: spec.jobId,
      keyed: isKeyed(spec.jobId),
      attempt,
      // A pause or a stalled disk uses up the guest's patience just as a lack of processes does.
      isTransient: (verdict) => verdict === "unsupervised",
      stop: async (late) => (typeof late === "string" ? refused(link, request, late) : request.stop()),
    });
    if (typeof verdict === "string") throw refused(link, request, verdict);
    // A command has its own copy by now. A file operation uses its pieces up as it goes.
    if (request.program !== undefined || verdict.ending) discard();
    return verdict;
  } catch (error) {
    if (SandboxError.is(error) && error.effect === "none") discard();
    throw error;
  }
}

/**
 * In a burst of long commands, each brief wait holds up the starts behind it. Leaving it out costs a short command
 * another call, which is cheap only on a stream that is held open, and those have direct input.
 */
function briefWaitMs({ slots, limits }: Link): number {
  return slots.crowded && limits.directInput ? 0 : BRIEF_WAIT_MS;
}

function parseVerdict(jobId: string, [first, ...page]: Frame[]): Page | Refusal | "fenced" {
  if (first?.type === "undecided") throw undecided();
  return first?.type === "started" ? parsePage(jobId, START, page) : wordsOf("refused", first)[0];
}

/** A fence that could not be written is no fence. */
export function undecided(): SandboxError {
  const message = "The guest could not record its verdict. The sandbox's disk may be full.";
  return new SandboxError("GUEST_REFUSED", message, { effect: "unknown", retryable: true, errno: "ENOSPC" });
}

function refused({ sandboxId }: Link, { spec, program, cwd }: StartRequest, reason: Refusal): SandboxError {
  const details = { effect: "none", sandboxId } as const;
  const folder = cwd === undefined ? "the sandbox's workdir" : `cwd ${JSON.stringify(cwd)}`;
  switch (reason) {
    case "conflict":
      return new SandboxError(
        "CONFLICT",
        "This idempotencyKey has already started a job with another command, cwd, env or stdin, so this call ran nothing. " +
          `For that job's result, repeat the first call exactly, or wait on sandbox.job("${spec.jobId}").`,
        {
          ...details,
          jobId: spec.jobId,
        },
      );
    case "no-program":
      return new SandboxError(
        "COMMAND_NOT_FOUND",
        `The sandbox has no program ${JSON.stringify(program?.slice(0, 200))}. An array is never parsed: for a script, pass a string.`,
        details,
      );
    case "no-cwd":
      return new SandboxError("FILE_NOT_FOUND", `Cannot start in ${folder}: there is no such folder.`, details);
    case "cwd-not-a-folder":
      return new SandboxError("GUEST_REFUSED", `Cannot start in ${folder}: it is not a folder.`, {
        ...details,
        errno: "ENOTDIR",
      });
    case "cwd-denied":
      return new SandboxError("GUEST_REFUSED", `Cannot start in ${folder}: permission is denied.`, {
        ...details,
        errno: "EACCES",
      });
    case "disk-full":
      return new SandboxError("GUEST_REFUSED", "Nothing ran: the sandbox's disk is full. Remove some files.", {
        ...details,
        errno: "ENOSPC",
      });
    case "no-terminal":
      return new SandboxError(
        "UNSUPPORTED",
        "A terminal needs /dev/ptmx, stty, and either python3 or util-linux's script. Install one of those two in the image.",
        details,
      );
    case "sealed":
      return new SandboxError("GUEST_REFUSED", `Job ${spec.jobId} was sealed before it could start.`, {
        ...details,
        retryable: true,
      });
    case "unsupervised":
      return new SandboxError(
        "GUEST_REFUSED",
        "Nothing ran: the guest could not set up supervision. The sandbox may be out of processes or memory, or its disk may be stalled.",
        {
          ...details,
          retryable: true,
        },
      );
  }
}
