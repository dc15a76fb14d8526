import { SandboxError } from "@sandport/core";

/** Runs tasks one at a time, in the order given. Requests in flight together could arrive in any order. */
export class Turns {
  #last: Promise<unknown> = Promise.resolve();

  take<T>(signal: AbortSignal | undefined, task: () => Promise<T>): Promise<T> {
    const earlier = this.#last;
    const result = unlessAborted(earlier, signal).then(task);
    this.#last = Promise.allSettled([earlier, result]).then(() => {});
    return result;
  }
}

function unlessAborted(wait: Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void =>
      reject(new SandboxError("ABORTED", "The call was aborted.", { effect: "none", cause: signal?.reason }));
    if (signal?.aborted) return abort();
    signal?.addEventListener("abort", abort, { once: true });
    void wait.then(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    });
  });
}
