import * as z from "zod/mini";
import { parseInput } from "../../api/parse-input.ts";
import { abortedError, throwIfAborted } from "../../api/sandbox-error.ts";
import { startTimer } from "../../delivery/deadline.ts";

const paceSchema = z.object({
  calls: z.int("must be a whole number above 0").check(z.positive("must be a whole number above 0")),
  windowMs: z.number("must be a number above 0").check(z.positive("must be a number above 0")),
});

/**
 * Keeps requests under a quota: at most `calls` leave in any `windowMs`, in the order that they came. Make one for each
 * quota. Leave a margin, since requests that left evenly can arrive bunched, and keep the window well under
 * `requestMs`, since the wait counts towards it.
 *
 * @example
 * const pacer = new Pacer({ calls: 30, windowMs: 1100 });
 * await pacer.turn(signal);
 * await api.execute(request, signal);
 */
export class Pacer {
  readonly #calls: number;
  readonly #windowMs: number;
  /** When each call of the current window left, oldest first. */
  #departures: number[] = [];
  readonly #waiting = new Set<() => void>();
  #timer: NodeJS.Timeout | undefined;

  constructor(pace: { readonly calls: number; readonly windowMs: number }) {
    const { calls, windowMs } = parseInput(paceSchema, pace, "pace");
    this.#calls = calls;
    this.#windowMs = windowMs;
  }

  /** Resolves when a request may leave. An abort ends the wait at once, and uses up nothing. */
  turn(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      throwIfAborted(signal);
      const depart = (): void => {
        signal.removeEventListener("abort", abort);
        resolve();
      };
      const abort = (): void => {
        this.#waiting.delete(depart);
        this.#admit();
        reject(abortedError(signal));
      };
      signal.addEventListener("abort", abort, { once: true });
      this.#waiting.add(depart);
      this.#admit();
    });
  }

  /** Lets go as many as the window has room for. A timer runs only while a call waits. */
  #admit(): void {
    clearTimeout(this.#timer);
    const now = performance.now();
    this.#departures = this.#departures.filter((leftAt) => now - leftAt < this.#windowMs);
    for (const depart of this.#waiting) {
      if (this.#departures.length >= this.#calls) {
        const [oldest = now] = this.#departures;
        this.#timer = startTimer(Math.ceil(oldest + this.#windowMs - now), () => this.#admit());
        return;
      }
      this.#waiting.delete(depart);
      this.#departures.push(now);
      depart();
    }
  }
}
