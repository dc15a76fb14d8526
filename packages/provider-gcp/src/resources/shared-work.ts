import { abortedError, throwIfAborted } from "@sandport/core/internal";

interface Run<T> {
  readonly result: Promise<T>;
  readonly controller: AbortController;
  waiting: number;
  done: boolean;
}

/** Slow work whose result is kept. Callers share one run, which stops only when the last of them has given up. */
export class SharedWork<T> {
  readonly #runs = new Map<string, Run<T>>();

  async get(key: string, work: (signal: AbortSignal) => Promise<T>, signal: AbortSignal): Promise<T> {
    throwIfAborted(signal);
    const run = this.#runs.get(key) ?? this.#start(key, work);
    let leave = (): void => {};
    const left = new Promise<never>((_, reject) => {
      leave = () => reject(abortedError(signal));
    });
    signal.addEventListener("abort", leave, { once: true });
    run.waiting += 1;
    try {
      return await Promise.race([run.result, left]);
    } finally {
      signal.removeEventListener("abort", leave);
      run.waiting -= 1;
      if (run.waiting === 0 && !run.done) this.#drop(key, run);
    }
  }

  /** Forgets results that have gone stale. Work in progress goes on. */
  forget(): void {
    for (const [key, run] of this.#runs) if (run.done) this.#runs.delete(key);
  }

  #start(key: string, work: (signal: AbortSignal) => Promise<T>): Run<T> {
    const controller = new AbortController();
    const run: Run<T> = { result: work(controller.signal), controller, waiting: 0, done: false };
    run.result.then(
      () => {
        run.done = true;
      },
      () => this.#drop(key, run),
    );
    this.#runs.set(key, run);
    return run;
  }

  #drop(key: string, run: Run<T>): void {
    if (this.#runs.get(key) === run) this.#runs.delete(key);
    run.controller.abort();
  }
}
