import { type Sandbox, SandboxError, supports } from "@sandport/core";

const DEFAULT_MS = 15 * 60_000;
/** A look at the clock, which seldom leads to a request. */
const CHECK_EVERY_MS = 1000;
/** How much of the time may run out before it is topped up. */
const SLACK = 0.1;

/** For a sandbox that an adapter makes. A lifetime that its caller chose is a limit, and holds unless they say otherwise. */
export function defaultKeepAliveMs(create: { ttlMs?: number | undefined } | undefined): number {
  return create?.ttlMs === undefined ? DEFAULT_MS : 0;
}

/** Extends a sandbox while calls to it are going on, so that it has about `keepAliveMs` left after the last. */
export class KeepAlive {
  readonly #sandbox: Sandbox;
  readonly #keepAliveMs: number;
  #calls = 0;
  #timer: NodeJS.Timeout | undefined;
  #quietUntil = 0;

  constructor(sandbox: Sandbox, keepAliveMs = 0) {
    this.#sandbox = sandbox;
    this.#keepAliveMs = keepAliveMs;
  }

  /** Passes a call's outcome on. The call never waits for an extension, and never fails because of one. */
  async during<T>(call: PromiseLike<T>): Promise<T> {
    this.touch();
    if (this.#calls++ === 0) this.#timer = setInterval(() => this.touch(), CHECK_EVERY_MS).unref();
    try {
      return await call;
    } finally {
      if (--this.#calls === 0) clearInterval(this.#timer);
    }
  }

  /** For a use that takes no time. */
  touch(): void {
    const sandbox = this.#sandbox;
    if (!this.#isDue() || !supports(sandbox, "extend")) return;
    this.#quietUntil = Number.POSITIVE_INFINITY;
    // A sandbox at its provider's ceiling stays low, and is not asked again at every call.
    const rest = (): void => {
      this.#quietUntil = Date.now() + this.#keepAliveMs * SLACK;
    };
    sandbox.extend(this.#keepAliveMs).then(rest, (error: unknown) => {
      if (SandboxError.is(error) && error.retryable) this.#quietUntil = 0;
      else rest();
    });
  }

  #isDue(): boolean {
    if (this.#keepAliveMs === 0 || Date.now() < this.#quietUntil) return false;
    return this.#sandbox.expiresAt.getTime() - Date.now() < this.#keepAliveMs * (1 - SLACK);
  }
}
