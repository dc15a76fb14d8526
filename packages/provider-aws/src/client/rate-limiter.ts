import { pause, throwIfAborted } from "@sandport/core/internal";

/** More than a second, since requests that left evenly can arrive bunched. */
const WINDOW_MS = 1100;

/** Lets at most `callsPerSecond` calls of each operation leave in any second, in the order that they came. */
export class RateLimiter {
  readonly #callsPerSecond: number;
  readonly #lanes = new Map<string, { departures: number[]; last: Promise<unknown> }>();

  constructor(callsPerSecond: number) {
    this.#callsPerSecond = callsPerSecond;
  }

  /** A call that is aborted while it waits uses up nothing. */
  turn(operation: string, signal: AbortSignal): Promise<void> {
    const lane = this.#lanes.get(operation) ?? { departures: [], last: Promise.resolve() };
    this.#lanes.set(operation, lane);
    const turn = lane.last.then(() => this.#depart(lane.departures, signal));
    lane.last = turn.catch(() => {});
    return turn;
  }

  async #depart(departures: number[], signal: AbortSignal): Promise<void> {
    throwIfAborted(signal);
    if (departures.length === this.#callsPerSecond) {
      const waitMs = (departures[0] as number) + WINDOW_MS - performance.now();
      if (waitMs > 0) await pause(waitMs, signal);
      departures.shift();
    }
    departures.push(performance.now());
  }
}
