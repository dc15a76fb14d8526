import type { CommandEnd } from "@sandport/core";
import {
  type GuestJobs,
  type JobSpec,
  type OutputPage,
  type PortProbe,
  type Position,
  type ReadPlan,
  START,
} from "@sandport/core/internal";
import { exec, LONGEST_EXEC_MS } from "./exec.ts";
import { invocationOf } from "./invocation.ts";
import { PlainJob } from "./plain-job.ts";
import { probePort } from "./probe-port.ts";
import { beyondProtocol, type Session, type Signal } from "./session.ts";

/** An agent holds 16 jobs, so it has long forgotten any beyond these. */
const REMEMBERED_JOBS = 256;

export class PlainJobs implements GuestJobs {
  readonly #session: Session;
  readonly #jobs = new Map<string, PlainJob>();

  constructor(session: Session) {
    this.#session = session;
  }

  async start(spec: JobSpec, plan: ReadPlan, signal: Signal): Promise<OutputPage> {
    const session = this.#session;
    const checked = invocationOf(spec);
    const invocation = { ...checked, cwd: checked.cwd && (await session.agentPath(checked.cwd, signal)) };
    // `exec` shows nothing before the end and cannot be cancelled, so `stream` and `start` always need a job.
    const waitsForEnd = spec.attended && plan.until === "end";
    if (waitsForEnd && invocation.timeoutMs <= LONGEST_EXEC_MS) return exec(session, spec.id, invocation, signal);

    const jobId = await session.write("start", (attempt) => session.agent.jobStart(invocation, attempt), signal);
    const job = this.#remember(
      jobId,
      new PlainJob(session, jobId, { startedAt: performance.now(), timeoutMs: invocation.timeoutMs }),
    );
    // The first poll shows a program that could not start. If it fails in another way, the job is still the caller's.
    const first = await job.read(START, { waitMs: 0 }, signal).catch((error: unknown): OutputPage => {
      if (job.hasEnded) throw error;
      return { pieces: [], next: START };
    });
    return { ...first, jobId };
  }

  read(jobId: string, from: Position, plan: ReadPlan, signal: Signal): Promise<OutputPage> {
    return this.#job(jobId).read(from, plan, signal);
  }

  cancel(jobId: string, _leftovers: unknown, signal: Signal): Promise<CommandEnd> {
    return this.#job(jobId).cancel(signal);
  }

  /** The agent abandons nothing. */
  async keepAlive(): Promise<void> {}

  release(jobId: string): void {
    this.#jobs.delete(jobId);
  }

  async write(): Promise<never> {
    throw beyondProtocol("stdin", "Write the input to a file");
  }

  async list(): Promise<never> {
    throw beyondProtocol("listing jobs", "Keep each job's id");
  }

  probePort(port: number, httpPath: string | undefined, signal: Signal): Promise<PortProbe> {
    return probePort(this.#session, port, httpPath ?? "", signal);
  }

  #job(jobId: string): PlainJob {
    return this.#jobs.get(jobId) ?? this.#remember(jobId, new PlainJob(this.#session, jobId));
  }

  #remember(jobId: string, job: PlainJob): PlainJob {
    this.#jobs.set(jobId, job);
    const spent = this.#jobs.size > REMEMBERED_JOBS && [...this.#jobs].find(([, known]) => known.hasEnded);
    if (spent) this.#jobs.delete(spent[0]);
    return job;
  }
}
