import { abortedError, asSandboxError, SandboxError, throwIfAborted } from "../errors/sandbox-error.ts";

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function startTimer(ms: number, fire: () => void): NodeJS.Timeout {
  return setTimeout(fire, Math.min(ms, LONGEST_TIMER_MS));
}

export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    throwIfAborted(signal);
    const abort = (): void => {
      clearTimeout(timer);
      reject(abortedError(signal as AbortSignal));
    };
    const timer = startTimer(ms, () => {
      signal?.removeEventListener("abort", abort);
      resolve();
    });
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/**
 * Gives one request a deadline. It ends on time even if the request ignores its signal, and a request that was given
 * up on may still take effect.
 */
export async function withDeadline<T>(
  operation: string,
  timeoutMs: number,
  signal: AbortSignal | undefined,
  request: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  throwIfAborted(signal);
  const controller = new AbortController();
  let giveUp = (_: SandboxError): void => {};
  const givenUp = new Promise<never>((_, reject) => {
    giveUp = (error) => {
      reject(error);
      controller.abort(error);
    };
  });
  const abort = (): void => giveUp(abortedError(signal as AbortSignal, "unknown"));
  const timer = startTimer(timeoutMs, () => {
    const message = `No reply to ${operation} came within ${Math.round(timeoutMs)} ms.`;
    giveUp(new SandboxError("SANDBOX_UNREACHABLE", message, { effect: "unknown", retryable: true }));
  });
  signal?.addEventListener("abort", abort, { once: true });
  try {
    return await Promise.race([givenUp, request(controller.signal)]);
  } catch (error) {
    throw asSandboxError(error);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}
