import { abortedError, throwIfAborted } from "../../api/sandbox-error.ts";

const FEW_CALLS = 16;

interface Waiter {
  readonly urgent: boolean;
  admit(): void;
}

/** Keeps a channel within its calls at once, with room left for the calls that must not queue behind others. */
export class CallSlots {
  readonly #total: number;
  readonly #queue: Waiter[] = [];
  #busy = 0;
  #lingering = 0;

  constructor(total: number) {
    this.#total = total;
  }

  /** Whether a new call would queue behind others. */
  get crowded(): boolean {
    return this.#queue.length > 0;
  }

  async use<T>(urgent: boolean, signal: AbortSignal | undefined, call: () => Promise<T>): Promise<T> {
    throwIfAborted(signal);
    if (this.#hasRoom(urgent)) this.#busy++;
    else await this.#waitForTurn(urgent, signal);
    try {
      return await call();
    } finally {
      this.#busy--;
      const next = this.#queue.findIndex((waiter) => waiter.urgent);
      if (this.#hasRoom(next >= 0)) this.#queue.splice(Math.max(next, 0), 1)[0]?.admit();
    }
  }

  /** Tells a call whether it may wait long in the guest. Four slots never do, but for the watch that others share. */
  async linger<T>(call: (mayLinger: boolean) => Promise<T>): Promise<T> {
    if (this.#lingering >= Math.min(this.#total - 4, this.#total * 0.75)) return call(false);
    this.#lingering++;
    try {
      return await call(true);
    } finally {
      this.#lingering--;
    }
  }

  /** A call that was hung up on goes on waiting in the guest, and a backend with few calls goes on counting it. */
  abandoned(waitMs: number): void {
    if (this.#total > FEW_CALLS) return;
    this.#lingering++;
    setTimeout(() => this.#lingering--, waitMs).unref();
  }

  #hasRoom(urgent: boolean): boolean {
    return this.#busy < this.#total - (urgent ? 0 : 1);
  }

  #waitForTurn(urgent: boolean, signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#queue.splice(this.#queue.indexOf(waiter), 1);
        reject(abortedError(signal as AbortSignal));
      };
      const waiter: Waiter = {
        urgent,
        admit: () => {
          signal?.removeEventListener("abort", leave);
          this.#busy++;
          resolve();
        },
      };
      this.#queue.push(waiter);
      signal?.addEventListener("abort", leave, { once: true });
    });
  }
}
