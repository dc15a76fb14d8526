import { type CommandEnd, SandboxError } from "@sandport/core";
import { asSandboxError, type OutputPage, type Position, type ReadPlan } from "@sandport/core/internal";
import type { JobPage } from "../agent/agent-client.ts";
import { MAX_SEQ } from "../agent/frames.ts";
import { commandEnd, type Outcome, outcomeOfError } from "./endings.ts";
import { pageOf, sinceSeq } from "./output-pages.ts";
import type { Session, Signal } from "./session.ts";

/** How long past a job's timeout the agent has to report it. */
const GRACE_MS = 15_000;

/** One job of the agent, as far as this handle has followed it. */
export class PlainJob {
  readonly #session: Session;
  readonly #id: string;
  /** Unknown for a job that another handle started. */
  readonly #timing: { startedAt: number; timeoutMs: number } | undefined;
  #ended: CommandEnd | SandboxError | undefined;
  #cancelling: Promise<void> | undefined;

  constructor(session: Session, id: string, timing?: { startedAt: number; timeoutMs: number }) {
    this.#session = session;
    this.#id = id;
    this.#timing = timing;
  }

  get hasEnded(): boolean {
    return this.#ended !== undefined;
  }

  /** The agent cannot wait, so this polls until there is something to give. */
  async read(from: Position, { waitMs }: Pick<ReadPlan, "waitMs">, signal: Signal): Promise<OutputPage> {
    let latest: OutputPage = { pieces: [], next: from };
    const hasNews = async (): Promise<true | undefined> => {
      latest = await this.#readOnce(latest.next, signal);
      return latest.pieces.length > 0 || latest.end !== undefined || undefined;
    };
    await this.#session.context.poll(hasNews, { timeoutMs: waitMs, signal });
    return latest;
  }

  async cancel(signal: Signal): Promise<CommandEnd> {
    if (this.#ended) return this.#ending(this.#ended);
    await this.#deliverCancel(signal);
    const { context } = this.#session;
    const hasEnded = async (): Promise<CommandEnd | undefined> => {
      const page = await this.#poll(MAX_SEQ, signal);
      return page.running ? undefined : this.#ending(this.#outcomeOf(page));
    };
    // The cancel stands even if the agent then says nothing, or has forgotten the job.
    const end = await context
      .poll(hasEnded, { timeoutMs: Math.min(GRACE_MS, context.budgets().retryMs), signal })
      .catch(() => undefined);
    return end ?? this.#ending({ status: "cancelled" });
  }

  async #readOnce(from: Position, signal: Signal): Promise<OutputPage> {
    const askedAt = performance.now();
    const page = await this.#poll(sinceSeq(from), signal);
    const frames = page.frames ?? [];
    if (!page.running) {
      const end = this.#ending(this.#outcomeOf(page));
      return { ...pageOf(frames, from, { last: true }), truncated: page.truncated === true, end };
    }
    if (page.finished || !this.#wasOverdue(askedAt)) return pageOf(frames, from);
    await this.#deliverCancel(signal);
    return { ...pageOf(frames, from, { last: true }), end: this.#ending({ status: "timed-out" }) };
  }

  #poll(since: number | null, signal: Signal): Promise<JobPage> {
    return this.#session.read("poll", (attempt) => this.#session.agent.jobPoll(this.#id, since, attempt), signal);
  }

  #wasOverdue(at: number): boolean {
    const graceMs = Math.min(GRACE_MS, this.#session.context.budgets().requestMs);
    return this.#timing !== undefined && at > this.#timing.startedAt + this.#timing.timeoutMs + graceMs;
  }

  /** A cancel that failed is tried again by the next caller. One that was delivered is not repeated. */
  #deliverCancel(signal: Signal): Promise<void> {
    const session = this.#session;
    const send = (attempt: AbortSignal): Promise<void> => session.agent.jobCancel(this.#id, attempt);
    this.#cancelling ??= session.read("cancel", send, signal).catch((error: unknown) => {
      this.#cancelling = undefined;
      const { code, message, cause } = asSandboxError(error);
      if (code === "JOB_NOT_FOUND" || code === "SANDBOX_GONE") throw error;
      throw new SandboxError(
        "OUTCOME_UNKNOWN",
        `Job ${this.#id} could not be cancelled, and may still be running. ${message}`,
        {
          effect: "unknown",
          sandboxId: session.agent.sandboxId,
          jobId: this.#id,
          cause,
        },
      );
    });
    return this.#cancelling;
  }

  #outcomeOf({ error, exitCode }: JobPage): Outcome | SandboxError {
    if (error) return outcomeOfError(this.#session, error, this.#id);
    if (typeof exitCode === "number") return { exitCode };
    return this.#session.unknown("The command", "The agent says that it ended, but not how.", this.#id);
  }

  /** The first ending stands. */
  #ending(outcome: Outcome | CommandEnd | SandboxError): CommandEnd {
    this.#ended ??=
      SandboxError.is(outcome) || "type" in outcome ? outcome : commandEnd(this.#id, outcome, this.#timing?.startedAt);
    if (SandboxError.is(this.#ended)) throw this.#ended;
    return this.#ended;
  }
}
