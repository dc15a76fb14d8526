import { randomId } from "../random-id.ts";
import { Refusal } from "../refusal.ts";
import type { Execution } from "./execution.ts";

const MOST_JOBS = 16;

interface Job {
  readonly execution: Execution;
  /** Its ending was read, or its caller cancelled it, so it may make room for another. */
  spent: boolean;
}

export class Jobs {
  readonly #jobs = new Map<string, Job>();

  async start(execute: () => Execution): Promise<string> {
    const evicted = this.#jobs.size < MOST_JOBS ? undefined : this.#oldestSpent();
    const id = randomId();
    const execution = execute();
    if (evicted) this.#jobs.delete(evicted);
    this.#jobs.set(id, { execution, spent: false });
    // The first poll then shows a program that could not start.
    if (!execution.running) await execution.ended;
    return id;
  }

  poll(id: string, sinceSeq: number, budget: number): object {
    const job = this.#find(id);
    const { ending, output } = job.execution;
    const { frames, more } = output.read(sinceSeq, budget);
    if (!ending || more) return { running: true, finished: ending !== undefined, frames };
    job.spent = true;
    return { running: false, finished: true, frames, truncated: output.truncated, ...ending };
  }

  async cancel(id: string): Promise<void> {
    const job = this.#find(id);
    job.execution.cancel();
    await job.execution.ended;
    job.spent = true;
  }

  #oldestSpent(): string {
    for (const [id, job] of this.#jobs) if (job.spent) return id;
    throw new Refusal(
      "JOB_LIMIT_REACHED",
      `${MOST_JOBS} jobs are running or unread. Poll one to its end, or cancel it.`,
    );
  }

  #find(id: string): Job {
    const job = this.#jobs.get(id);
    if (!job) throw new Refusal("JOB_NOT_FOUND", `No such job: ${id.slice(0, 200)}`);
    return job;
  }
}
