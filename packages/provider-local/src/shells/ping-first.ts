import type { Channel } from "@sandport/core/driver";
import { amend, asSandboxError, pause } from "@sandport/core/internal";

/** How long a shell may be silent before the backend is asked why. */
const SILENCE_MS = 200;

/**
 * For shells that take input while they are frozen, or after they have died. Each call begins with an empty one, and its
 * script goes out only once that was answered, so a failure until then has no effect. `explainSilence` is called now
 * and then meanwhile, and throws if no answer will come.
 */
export function pingFirst(shells: Channel, explainSilence?: (signal: AbortSignal) => Promise<void>): Channel {
  async function watch(signal: AbortSignal): Promise<never> {
    for (let waitMs = SILENCE_MS; ; waitMs *= 2) {
      await explainSilence?.(signal);
      await pause(waitMs, signal);
    }
  }

  async function ping(timeoutMs: number, signal: AbortSignal): Promise<void> {
    const stop = new AbortController();
    const abort = (): void => stop.abort(signal.reason);
    let silence: NodeJS.Timeout | undefined;
    let watching = false;
    const explained = new Promise<never>((_, reject) => {
      silence = setTimeout(() => {
        watching = true;
        watch(stop.signal).catch(reject);
      }, SILENCE_MS);
    });
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    try {
      await Promise.race([shells.run({ operation: "ping", script: ":", timeoutMs }, stop.signal), explained]);
    } catch (error) {
      throw amend(asSandboxError(error), { effect: "none" });
    } finally {
      clearTimeout(silence);
      signal.removeEventListener("abort", abort);
      if (watching) stop.abort();
    }
  }

  return {
    ...shells,
    async run(request, signal) {
      await ping(request.timeoutMs, signal);
      return shells.run(request, signal);
    },
  };
}
