import { asSandboxError, type SandboxError } from "../../api/sandbox-error.ts";
import { pause } from "../../delivery/deadline.ts";

/** Asks the backend why a shell is silent, and throws if no answer will come. */
export type ExplainSilence = (signal: AbortSignal) => Promise<void>;

/** How long a shell may be silent before the backend is asked why. */
const SILENCE_MS = 200;
const ASK_AGAIN_MS = 1000;

/** Asks now and then, until the returned function is called or the silence is explained. */
export function watchSilence(explain: ExplainSilence, onExplained: (error: SandboxError) => void): () => void {
  let asking: AbortController | undefined;
  async function ask({ signal }: AbortController): Promise<void> {
    try {
      for (;;) {
        await explain(signal);
        await pause(ASK_AGAIN_MS, signal);
      }
    } catch (error) {
      if (!signal.aborted) onExplained(asSandboxError(error));
    }
  }
  const timer = setTimeout(() => {
    asking = new AbortController();
    void ask(asking);
  }, SILENCE_MS);
  return () => {
    clearTimeout(timer);
    asking?.abort();
  };
}
