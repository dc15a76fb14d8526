import * as z from "zod/mini";
import type { CommandEnd } from "../../commands/command.ts";
import type { JobInfo } from "../../commands/job.ts";
import { retryRepeatable } from "../../delivery/retry.ts";
import { outcomeUnknown } from "../../delivery/run-once.ts";
import { abortedError, amend, asSandboxError, SandboxError } from "../../errors/sandbox-error.ts";
import { unsupported } from "../../validation/parse-input.ts";
import * as schemas from "../../validation/schemas.ts";
import { refusal } from "../files/refusal.ts";
import type { GuestJobs, JobSpec, OutputPage, PortProbe, Position, ReadPlan } from "../guest.ts";
import type { Link } from "../wire/link.ts";
import { hundredths } from "../wire/quote.ts";
import { type Frame, parseWords, wholeNumber } from "../wire/reply.ts";
import { runFileJob } from "./file-job.ts";
import { isKeyed, sealWord } from "./job-id.ts";
import { type Ending, lostError, parseEnding } from "./page.ts";
import type { JobReader } from "./reader.ts";
import { expectJob } from "./reader.ts";
import { commandSpec } from "./spec.ts";
import { startJob } from "./start.ts";

type Signal = AbortSignal | undefined;

const JOURNAL_PAGE_LINES = 250;
const jobWords = z.tuple([schemas.id, wholeNumber]);
const linesWords = z.tuple([wholeNumber]);
const portWords = z.tuple([z.enum(["closed", "loopback-only", "open", "no-client"])]);

export class ShellJobs implements GuestJobs {
  readonly #link: Link;
  readonly #reader: JobReader;

  constructor(link: Link, reader: JobReader) {
    this.#link = link;
    this.#reader = reader;
  }

  async start(spec: JobSpec, plan: ReadPlan, signal: Signal): Promise<OutputPage> {
    const link = this.#link;
    const page = await startJob(link, {
      spec: commandSpec(spec, link.context.budgets().abandonMs),
      plan: this.#reader.bound(plan),
      signal,
      program: typeof spec.command === "string" ? "sh" : spec.command[0],
      cwd: spec.cwd,
      released: this.#reader.takeReleased(),
      stop: () => this.#stop(spec, signal as AbortSignal),
    });
    return this.#reader.finish(spec.id, page);
  }

  async #stop({ id: jobId, keyed }: JobSpec, signal: AbortSignal): Promise<SandboxError> {
    const { sandboxId } = this.#link;
    try {
      if (!keyed) await this.cancel(jobId, "keep", undefined);
      return amend(abortedError(signal, "applied"), { jobId, sandboxId });
    } catch (cause) {
      return outcomeUnknown({ jobId, keyed, sandboxId }, cause);
    }
  }

  read(jobId: string, from: Position, plan: ReadPlan, signal: Signal): Promise<OutputPage> {
    return this.#reader.read(jobId, from, plan, signal);
  }

  async cancel(jobId: string, leftovers: "keep" | "end", signal: Signal): Promise<CommandEnd> {
    const link = this.#link;
    const waitMs = link.longestWaitMs;
    const args = [jobId, sealWord(jobId), leftovers, hundredths(waitMs)];
    const parse = (frames: Frame[]): Ending => {
      expectJob(jobId, frames);
      if (frames.length > 0) return parseEnding(jobId, frames[0]);
      throw new SandboxError("SANDBOX_UNREACHABLE", "The job's processes are still being ended.", {
        effect: "unknown",
        retryable: true,
      });
    };
    const ending = await retryRepeatable(
      () => link.send({ operation: "cancel", args, waitMs, parse }, signal),
      link.retrying("cancel", signal),
    ).catch((cause: unknown) => {
      const error = asSandboxError(cause);
      throw error.retryable
        ? outcomeUnknown({ jobId, keyed: isKeyed(jobId), sandboxId: link.sandboxId }, error)
        : error;
    });
    if (ending === "lost") throw lostError(link, jobId);
    return ending;
  }

  async keepAlive(jobId: string): Promise<void> {
    const lease = hundredths(this.#link.context.budgets().abandonMs);
    await this.#link.send({ operation: "keep-alive", args: [jobId, lease], parse: () => {} }, undefined);
  }

  release(jobId: string, outputBytes: number): void {
    this.#reader.release(jobId, outputBytes);
  }

  async write(jobId: string, data: Uint8Array | null, signal: Signal): Promise<void> {
    const fail = (report: string): SandboxError => {
      const details = { effect: "none", jobId, sandboxId: this.#link.sandboxId } as const;
      if (report.startsWith("NO_JOB"))
        return new SandboxError("JOB_NOT_FOUND", `The sandbox has no job ${jobId}.`, details);
      if (!report.startsWith("STDIN_CLOSED")) return refusal("write to standard input", report, details);
      const message = `Job ${jobId} takes no input: it has ended, its stdin was closed, or it was not started with openStdin.`;
      return new SandboxError("CONFLICT", message, details);
    };
    const job = { action: "feed", args: [jobId, data ? "write" : "close"], payload: data ?? undefined, fail };
    await runFileJob(this.#link, this.#reader, job, signal);
  }

  async list(signal: Signal): Promise<JobInfo[]> {
    const jobs = new Map<string, JobInfo>();
    for (let line = 1; ; line += JOURNAL_PAGE_LINES) {
      const page = await this.#link.read(
        { operation: "jobs", args: [line, JOURNAL_PAGE_LINES], parse: parseJobs },
        signal,
      );
      for (const job of page.jobs) jobs.set(job.id, job);
      if (page.lines < JOURNAL_PAGE_LINES) return [...jobs.values()];
      if (line > 2_000_000)
        throw new SandboxError("LIMIT_EXCEEDED", "The sandbox has too many jobs to list.", { effect: "none" });
    }
  }

  async probePort(port: number, httpPath: string | undefined, signal: Signal): Promise<PortProbe> {
    const parse = (frames: Frame[]): z.infer<typeof portWords> => parseWords(portWords, frames[0], "port");
    const [state] = await this.#link.read(
      { operation: "probe", args: [port, httpPath ?? ""], waitMs: 12_000, parse },
      signal,
    );
    if (state === "no-client")
      throw unsupported("httpPath needs bash or wget in the image. Wait for a port, a log line or a command instead.");
    return state;
  }
}

function parseJobs(frames: Frame[]): { jobs: JobInfo[]; lines: number } {
  const [lines] = parseWords(linesWords, frames.at(-1), "lines");
  const jobs = frames.flatMap((frame, index): JobInfo[] => {
    if (frame.type !== "job") return [];
    const [id, startedAt] = parseWords(jobWords, frame, "job");
    const end = frames[index + 1]?.type === "end" ? parseEnding(id, frames[index + 1]) : undefined;
    return [{ id, startedAt: new Date(startedAt), ...(typeof end === "object" && { end }) }];
  });
  return { jobs, lines };
}
