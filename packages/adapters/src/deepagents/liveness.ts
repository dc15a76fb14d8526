import { type Sandbox, SandboxError } from "@sandport/core";
import { KeepAlive } from "../sandbox/keep-alive.ts";

/** What is known of a sandbox's life with no request, since the framework reads it as a plain property. */
export class Liveness {
  readonly #sandbox: Sandbox;
  readonly #keepAlive: KeepAlive;
  #seenGone = false;

  constructor(sandbox: Sandbox, keepAliveMs: number | undefined) {
    this.#sandbox = sandbox;
    this.#keepAlive = new KeepAlive(sandbox, keepAliveMs);
  }

  get isRunning(): boolean {
    return !this.#seenGone && Date.now() < this.#sandbox.expiresAt.getTime();
  }

  /** Keeps the sandbox alive during a call, learns from its outcome, and passes that on. */
  async watch<T>(call: Promise<T>): Promise<T> {
    try {
      return await this.#keepAlive.during(call);
    } catch (error) {
      this.#seenGone ||= SandboxError.is(error, "SANDBOX_GONE");
      throw error;
    }
  }
}
