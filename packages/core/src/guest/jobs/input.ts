import { asSandboxError, SandboxError } from "../../api/sandbox-error.ts";
import { retryRepeatable } from "../../delivery/retry.ts";
import { randomId } from "../../formats/random-id.ts";
import { refusal } from "../files/refusal.ts";
import type { FrameTypesOf } from "../protocol.ts";
import type { Link } from "../wire/link.ts";
import { pieceBytes } from "../wire/payload.ts";
import type { Frame } from "../wire/reply.ts";
import { runFileJob } from "./file-job.ts";
import { expectJob, type JobReader } from "./reader.ts";

type Signal = AbortSignal | undefined;

/** Numbers its writes, one at a time. That is how the guest tells one that comes twice. */
interface Writer {
  readonly id: string;
  count: number;
}

/** Up to this, the guest passes input on with no fork. */
const LONGEST_ESCAPED_BYTES = 256;

function escaped(data: Uint8Array): string {
  const latin1 = Buffer.from(data).toString("latin1");
  return latin1.replace(/[^A-Za-z]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
}

/** Writes to jobs' standard input. */
export class JobInput {
  readonly #link: Link;
  readonly #reader: JobReader;
  readonly #idleWriters: Writer[] = [];
  #guestHasInput = true;

  constructor(link: Link, reader: JobReader) {
    this.#link = link;
    this.#reader = reader;
  }

  /** Null closes it. */
  async write(jobId: string, data: Uint8Array | null, signal: Signal): Promise<void> {
    if (this.#guestHasInput && (data?.length ?? 0) <= pieceBytes(this.#link)) {
      try {
        return await this.#inOneCall(jobId, data, signal);
      } catch (error) {
        if (!SandboxError.is(error, "UNSUPPORTED")) throw error;
        this.#guestHasInput = false;
      }
    }
    const job = { action: "feed", args: [jobId, data ? "write" : "close"], payload: data ?? undefined } as const;
    await runFileJob(this.#link, this.#reader, { ...job, fail: (report) => this.#refusal(jobId, report) }, signal);
  }

  async #inOneCall(jobId: string, data: Uint8Array | null, signal: Signal): Promise<void> {
    const link = this.#link;
    const writer = this.#idleWriters.pop() ?? { id: randomId(), count: 0 };
    const input =
      data && data.length > LONGEST_ESCAPED_BYTES ? Buffer.from(data.buffer, data.byteOffset, data.length) : undefined;
    const content = input
      ? (["bytes", input.length] as const)
      : data
        ? (["escaped", escaped(data)] as const)
        : (["close", "-"] as const);
    const args = [jobId, writer.id, ++writer.count, ...content] as const;
    const parse = (frames: Frame<FrameTypesOf<"input">>[]): string | undefined => {
      expectJob(jobId, frames);
      return frames[0] && (frames[0].type === "closed" ? "STDIN_CLOSED" : frames[0].body.toString());
    };
    let mayHaveArrived = false;
    const attempt = (): Promise<string | undefined> =>
      link.send({ operation: "input", args, parse, ...(input && { input }) }, signal).catch((error: unknown) => {
        mayHaveArrived ||= asSandboxError(error).effect !== "none";
        throw error;
      });
    const report = await retryRepeatable(attempt, link.retrying("input", signal))
      .catch((error: unknown) => {
        throw mayHaveArrived ? this.#unsure(jobId, asSandboxError(error)) : error;
      })
      .finally(() => this.#idleWriters.push(writer));
    if (report !== undefined) throw this.#refusal(jobId, report);
  }

  #unsure(jobId: string, cause: SandboxError): SandboxError {
    if (cause.code === "UNSUPPORTED") return cause;
    const message = `Input was sent to job ${jobId}, but no reply says whether it arrived. ${cause.message}`;
    const code = cause.code === "ABORTED" ? "ABORTED" : "OUTCOME_UNKNOWN";
    return new SandboxError(code, message, { effect: "unknown", jobId, sandboxId: this.#link.sandboxId, cause });
  }

  #refusal(jobId: string, report: string): SandboxError {
    return controlRefusal(this.#link, jobId, "write to standard input", report);
  }
}

/** The error for what the guest would not do to a job. */
export function controlRefusal({ sandboxId }: Link, jobId: string, action: string, report: string): SandboxError {
  const details = { effect: "none", jobId, sandboxId } as const;
  switch (report.trim()) {
    case "NO_JOB":
      return new SandboxError("JOB_NOT_FOUND", `The sandbox has no job ${jobId}.`, details);
    case "STDIN_CLOSED":
      return new SandboxError(
        "CONFLICT",
        `Job ${jobId} takes no input: it has ended, its stdin was closed, or it was not started with openStdin.`,
        details,
      );
    case "NO_TERMINAL":
      return new SandboxError("CONFLICT", `Job ${jobId} has no terminal. Start it with terminal: true.`, details);
    default:
      return refusal(action, report, details);
  }
}
