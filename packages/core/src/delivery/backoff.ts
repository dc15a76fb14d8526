import pRetry from "p-retry";
import { abortedError } from "../api/sandbox-error.ts";

/** Every pause between two tries comes from here. p-retry stretches each by a random factor from 1 to 2. */
const PACES = {
  /** Backs away quickly from a backend in trouble. */
  afterFailure: { minTimeout: 17, factor: 2, maxTimeout: 2000 },
  /** Notices a change soon after it happens. */
  whileWaiting: { minTimeout: 7, factor: 1.5, maxTimeout: 1000 },
  /** For work that nobody waits for. Its pauses keep no process alive. */
  inBackground: { minTimeout: 1000, factor: 1.5, maxTimeout: 300_000, unref: true },
} as const;

export interface Backoff<T> {
  readonly pace: keyof typeof PACES;
  /** Whether this outcome calls for another try. */
  again(outcome: T): boolean;
  /** Comes before each pause. False gives up after all. */
  beforePause?(outcome: T, leftMs: number): Promise<boolean>;
  readonly budgetMs: number;
  /** When the budget began. Default: the end of the first try, so that one which hung is still followed by another. */
  readonly since?: number | undefined;
  readonly longestPauseMs?: number | undefined;
  /** Cuts a pause short. It never discards an outcome that has come. */
  readonly signal?: AbortSignal | undefined;
}

const notYet = new Error("The outcome calls for another try.");

/** Tries, ever more slowly, until an outcome is final or the budget is spent, and gives the last one. A throw ends it. */
export async function keepTrying<T>(attempt: () => Promise<T>, backoff: Backoff<T>): Promise<T> {
  const { pace, again, beforePause, budgetMs, since, longestPauseMs = PACES[pace].maxTimeout, signal } = backoff;
  let outcome = await attempt();
  if (!again(outcome)) return outcome;
  const endsAt = (since ?? performance.now()) + budgetMs;
  const leftMs = (): number => Math.max(endsAt - performance.now(), 0);
  if (leftMs() === 0) return outcome;
  const next = async (tries: number): Promise<void> => {
    if (tries > 1) outcome = await attempt();
    if (again(outcome)) throw notYet;
  };
  try {
    await pRetry(next, {
      ...PACES[pace],
      maxTimeout: longestPauseMs,
      randomize: true,
      retries: Number.POSITIVE_INFINITY,
      maxRetryTime: leftMs(),
      shouldRetry: ({ error }) => error === notYet && (beforePause?.(outcome, leftMs()) ?? true),
      ...(signal && { signal }),
    });
  } catch (error) {
    if (error === notYet || !again(outcome)) return outcome;
    throw signal?.aborted && error === signal.reason ? abortedError(signal) : error;
  }
  return outcome;
}
