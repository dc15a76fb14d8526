import type { CommandEnd, TerminalSize } from "../../api/command.ts";
import type { JobInfo } from "../../api/job.ts";
import { unsupported } from "../../api/parse-input.ts";
import { abortedError, amend, asSandboxError, SandboxError } from "../../api/sandbox-error.ts";
import { retryRepeatable } from "../../delivery/retry.ts";
import { outcomeUnknown } from "../../delivery/run-once.ts";
import type { GuestJobs, JobSpec, OutputPage, PortProbe, Position, ReadPlan } from "../../driver/guest.ts";
import { isKeyed, sealWord } from "../../formats/job-id.ts";
import type { Link } from "../wire/link.ts";
import { hundredths } from "../wire/quote.ts";
import { type Frame, wordsOf } from "../wire/reply.ts";
import { type FileAction, runFileJob } from "./file-job.ts";
import { controlRefusal, JobInput } from "./input.ts";
import { type Ending, lostError, parseEnding } from "./page.ts";
import type { JobReader } from "./reader.ts";
import { expectJob } from "./reader.ts";
import { commandSpec } from "./spec.ts";
import { startJob } from "./start.ts";

type Signal = AbortSignal | undefined;

const JOURNAL_PAGE_LINES = 250;

export class ShellJobs implements GuestJobs {
  readonly #link: Link;
  readonly #reader: JobReader;
  readonly #input: JobInput;

  constructor(link: Link, reader: JobReader) {
    this.#link = link;
    this.#reader = reader;
    this.#input = new JobInput(link, reader);
  }

  async start(spec: JobSpec, plan: ReadPlan, signal: Signal): Promise<OutputPage> {
    const link = this.#link;
    const page = await startJob(link, {
      spec: commandSpec(spec, link.context.budgets().abandonMs, plan.paces ?? false),
      plan: this.#reader.bound(plan),
      signal,
      program: typeof spec.command === "string" ? "sh" : spec.command[0],
      cwd: spec.cwd,
      released: this.#reader.takeReleased(),
      stop: () => this.#stop(spec, signal as AbortSignal),
    });
    return this.#reader.finish(spec.id, page);
  }

  async #stop({ id: jobId, keyed, attended }: JobSpec, signal: AbortSignal): Promise<SandboxError> {
    const { sandboxId } = this.#link;
    try {
      if (!keyed) await this.cancel(jobId, "keep", undefined);
      if (attended) this.release(jobId, Number.POSITIVE_INFINITY);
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
    const args = [jobId, sealWord(jobId), leftovers, hundredths(waitMs)] as const;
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

  write(jobId: string, data: Uint8Array | null, signal: Signal): Promise<void> {
    return this.#input.write(jobId, data, signal);
  }

  signal(jobId: string, name: string, signal: Signal): Promise<void> {
    return this.#control(jobId, `send ${name}`, { action: "signal", args: [jobId, name.replace(/^SIG/, "")] }, signal);
  }

  resize(jobId: string, { cols, rows }: TerminalSize, signal: Signal): Promise<void> {
    return this.#control(jobId, "resize the terminal", { action: "resize", args: [jobId, cols, rows] }, signal);
  }

  async #control(jobId: string, purpose: string, action: FileAction, signal: Signal): Promise<void> {
    const fail = (report: string): SandboxError => controlRefusal(this.#link, jobId, purpose, report);
    await runFileJob(this.#link, this.#reader, { ...action, fail }, signal);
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
    const [state] = await this.#link.read(
      { operation: "probe", args: [port, httpPath ?? ""], waitMs: 12_000, parse: ([frame]) => wordsOf("port", frame) },
      signal,
    );
    if (state === "no-client")
      throw unsupported("httpPath needs bash or wget in the image. Wait for a port, a log line or a command instead.");
    return state;
  }
}

function parseJobs(frames: Frame[]): { jobs: JobInfo[]; lines: number } {
  const [lines] = wordsOf("lines", frames.at(-1));
  const jobs = frames.flatMap((frame, index): JobInfo[] => {
    if (frame.type !== "job") return [];
    const [id, startedAt] = wordsOf("job", frame);
    const end = frames[index + 1]?.type === "end" ? parseEnding(id, frames[index + 1]) : undefined;
    return [{ id, startedAt: new Date(startedAt), ...(typeof end === "object" && { end }) }];
  });
  return { jobs, lines };
}
