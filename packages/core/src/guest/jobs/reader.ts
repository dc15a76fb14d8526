import { SandboxError } from "../../api/sandbox-error.ts";
import type { OutputPage, Position, ReadPlan } from "../../driver/guest.ts";
import { sealWord } from "../../formats/job-id.ts";
import type { Link } from "../wire/link.ts";
import type { Frame } from "../wire/reply.ts";
import { lostError, type Page, parsePage, planWords } from "./page.ts";
import { undecided } from "./start.ts";
import { Watcher } from "./watcher.ts";

/** Output past this is worth a request of its own to drop. It is also the guest's smallest segment. */
const LARGE_OUTPUT_BYTES = 256 * 1024;
const RELEASES_PER_CALL = 32;

export function expectJob(jobId: string, [first]: Frame[]): void {
  if (first?.type === "undecided") throw undecided();
  if (first?.type === "missing") {
    throw new SandboxError("JOB_NOT_FOUND", `The sandbox has no job ${jobId}: it never started.`, {
      effect: "none",
      jobId,
    });
  }
}

/** Reads jobs' output, and has it dropped once it is no longer wanted. */
export class JobReader {
  readonly #link: Link;
  readonly #watcher: Watcher;
  readonly #released: string[] = [];
  /** For the position that a page left off at. */
  readonly #backlogs = new WeakMap<Position, Page["backlog"]>();

  constructor(link: Link) {
    this.#link = link;
    this.#watcher = new Watcher(link);
  }

  /** A caller that dies in mid-wait is missed only when the wait is over, so waits are kept within `abandonMs`. */
  bound(plan: ReadPlan): ReadPlan {
    const waitMs = Math.min(plan.waitMs, this.#link.longestWaitMs, this.#link.context.budgets().abandonMs / 2);
    return { ...plan, waitMs };
  }

  async read(jobId: string, from: Position, plan: ReadPlan, signal: AbortSignal | undefined): Promise<OutputPage> {
    let page = await this.#poll(jobId, from, from, this.bound(plan), signal);
    const midCharacter = page.seen.stdout > from.stdout || page.seen.stderr > from.stderr;
    if (page.pieces.length === 0 && midCharacter && plan.waitMs > 0) {
      page = await this.#poll(jobId, from, page.seen, this.bound(plan), signal);
    }
    // A paced reader's position lets the guest drop output, so it must not run ahead of what its caller has.
    return this.finish(jobId, plan.paces ? page : await this.#fill(jobId, page, plan, signal));
  }

  /** A page stops short when the cleaner moves the output in mid-read. A caller could take that for all there is. */
  async #fill(jobId: string, page: Page, plan: ReadPlan, signal: AbortSignal | undefined): Promise<Page> {
    const bytes = page.pieces.reduce((sum, { data }) => sum + data.length, 0);
    // A page that is full of errors alone is only half the size.
    if (!page.backlog || bytes >= this.#link.pageBytes / 4) return page;
    const rest = await this.#poll(jobId, page.next, page.next, { ...plan, waitMs: 0 }, signal);
    return { ...rest, pieces: [...page.pieces, ...rest.pieces] };
  }

  /** A lost job's output is still delivered. The read after it fails. */
  finish(jobId: string, { pieces, next, ending, backlog }: Page): OutputPage {
    // A paced job may be waiting to hear that a large page has arrived, so the next read must not wait for news first.
    const large = pieces.some(({ data }) => data.length >= LARGE_OUTPUT_BYTES);
    if (pieces.length > 0) this.#backlogs.set(next, backlog ?? (large ? "running" : undefined));
    if (ending === "lost" && pieces.length === 0) throw lostError(this.#link, jobId);
    return { pieces, next, end: ending === "lost" ? undefined : ending };
  }

  release(jobId: string, outputBytes: number): void {
    this.#released.push(jobId);
    if (outputBytes < LARGE_OUTPUT_BYTES && this.#released.length < RELEASES_PER_CALL) return;
    this.#link.send({ operation: "release", args: this.takeReleased(), parse: () => {} }, undefined).catch(() => {});
  }

  takeReleased(): string[] {
    return this.#released.splice(0);
  }

  #poll(jobId: string, from: Position, seen: Position, plan: ReadPlan, signal: AbortSignal | undefined): Promise<Page> {
    const link = this.#link;
    const parse = (frames: Frame[]): Page => {
      expectJob(jobId, frames);
      return parsePage(jobId, from, frames);
    };
    const backlog = this.#backlogs.get(from);
    const hasNews = backlog === "ended" || (backlog === "running" && plan.until === "output");
    return link.slots.linger(async (mayLinger) => {
      if (!mayLinger && plan.waitMs > 0 && !hasNews) await this.#watcher.wait(jobId, seen, plan, signal);
      const waitMs = mayLinger ? plan.waitMs : 0;
      const args = [jobId, sealWord(jobId), ...planWords(link, { ...plan, waitMs }, from, seen)] as const;
      const endsAt = performance.now() + waitMs;
      return link.read({ operation: "poll", args, waitMs, parse }, signal).finally(() => {
        if (signal?.aborted && waitMs > 0) link.slots.abandoned(Math.max(endsAt - performance.now(), 0));
      });
    });
  }
}
