import { startTimer } from "../../delivery/deadline.ts";
import type { Position, ReadPlan } from "../../driver/guest.ts";
import { randomId } from "../../formats/random-id.ts";
import type { Link } from "../wire/link.ts";
import { hundredths } from "../wire/quote.ts";

interface Interest {
  readonly jobId: string;
  readonly until: ReadPlan["until"];
  readonly seen: Position;
  wake(): void;
}

const MOST_JOBS = 400;

/** Waits on many jobs with one call. It only says when to read: the read that follows finds out the rest, errors too. */
export class Watcher {
  readonly #link: Link;
  readonly #id = randomId();
  readonly #interests = new Set<Interest>();
  /** Two at most: the current turn, and the one that it is ending. */
  readonly #calls = new Set<AbortController>();
  #turn = 0;
  #stale = false;

  constructor(link: Link) {
    this.#link = link;
  }

  wait(jobId: string, seen: Position, { until, waitMs }: ReadPlan, signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        this.#interests.delete(interest);
        if (this.#interests.size === 0) for (const call of this.#calls) call.abort();
        resolve();
      };
      const interest: Interest = { jobId, until, seen, wake };
      const timer = startTimer(signal?.aborted ? 0 : waitMs, wake);
      signal?.addEventListener("abort", wake, { once: true });
      this.#interests.add(interest);
      this.#stale = true;
      setImmediate(() => this.#renew());
    });
  }

  #renew(): void {
    if (this.#interests.size === 0 || this.#calls.size >= (this.#stale ? 2 : 1)) return;
    this.#stale = false;
    const link = this.#link;
    const watched = [...this.#interests].slice(0, MOST_JOBS);
    const waitMs = link.longestWaitMs;
    const args = [
      this.#id,
      ++this.#turn,
      hundredths(waitMs),
      hundredths(link.context.budgets().abandonMs),
      ...watched.flatMap(({ jobId, until, seen }) => [jobId, until, seen.stdout, seen.stderr]),
    ] as const;
    const call = new AbortController();
    this.#calls.add(call);
    void link
      .read(
        { operation: "watch", args, waitMs, parse: (frames) => new Set(frames.map((frame) => frame.words[0])) },
        call.signal,
      )
      .catch(() => undefined)
      .then((news) => {
        this.#calls.delete(call);
        for (const interest of watched) if (news?.has(interest.jobId) ?? true) interest.wake();
        this.#renew();
      });
  }
}
