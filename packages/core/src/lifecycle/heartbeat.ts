// Set-up may take any time, so only silence tells a dead creator from a slow one.
import type { Budgets } from "../api/provider-options.ts";
import type { Guest } from "../driver/guest.ts";

/** No budget changes it, since the process that listens may have other budgets than the one that beats. */
const BEAT_MS = 2000;
const LEAST_SILENCE_MS = 3 * BEAT_MS;

/** The silence after which a creator counts as dead. It leaves time to notice that within `readyMs`. */
export function deadlySilenceMs({ readyMs }: Budgets): number {
  return Math.max(readyMs * 0.75, LEAST_SILENCE_MS);
}

/** Tells the guest that its creator lives, for as long as `work` takes. */
export async function withHeartbeat<T>(guest: Guest, work: () => Promise<T>): Promise<T> {
  const underWay = new Set<AbortController>();
  // No beat waits for the last, so one that hangs silences nothing. One that fails is followed by the next.
  const beat = async (): Promise<void> => {
    const [oldest] = underWay;
    if (underWay.size * BEAT_MS >= LEAST_SILENCE_MS) oldest?.abort();
    const controller = new AbortController();
    underWay.add(controller);
    await guest.noteSetUp?.(controller.signal).catch(() => {});
    underWay.delete(controller);
  };
  const timer = setInterval(beat, BEAT_MS).unref();
  try {
    return await work();
  } finally {
    clearInterval(timer);
    for (const controller of underWay) controller.abort();
  }
}
