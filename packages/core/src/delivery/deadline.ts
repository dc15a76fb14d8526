import { abortedError, asSandboxError, SandboxError, throwIfAborted } from "../api/sandbox-error.ts";

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function startTimer(ms: number, fire: () => void): NodeJS.Timeout {
  return setTimeout(fire, Math.min(Math.max(ms, 0), LONGEST_TIMER_MS));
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
 * up on may still take effect. `moveTo` sets another timeout, counted from the same start.
 */
export async function withDeadline<T>(
  operation: string,
  timeoutMs: number,
  signal: AbortSignal | undefined,
  request: (signal: AbortSignal, moveTo: (timeoutMs: number) => void) => Promise<T>,
): Promise<T> {
  throwIfAborted(signal);
  const startedAt = performance.now();
  const controller = new AbortController();
  let giveUp = (_: SandboxError): void => {};
  const givenUp = new Promise<never>((_, reject) => {
    giveUp = (error) => {
      reject(error);
      controller.abort(error);
    };
  });
  const abort = (): void => giveUp(abortedError(signal as AbortSignal, "unknown"));
  const timeOut = (afterMs: number) => (): void => {
    const message = `No reply to ${operation} came within ${Math.round(afterMs)} ms.`;
    giveUp(new SandboxError("SANDBOX_UNREACHABLE", message, { effect: "unknown", retryable: true }));
  };
  let timer: NodeJS.Timeout | undefined = startTimer(timeoutMs, timeOut(timeoutMs));
  const moveTo = (laterMs: number): void => {
    clearTimeout(timer);
    timer &&= startTimer(startedAt + laterMs - performance.now(), timeOut(laterMs));
  };
  signal?.addEventListener("abort", abort, { once: true });
  try {
    return await Promise.race([givenUp, request(controller.signal, moveTo)]);
  } catch (error) {
    throw asSandboxError(error);
  } finally {
    clearTimeout(timer);
    timer = undefined;
    signal?.removeEventListener("abort", abort);
  }
}
