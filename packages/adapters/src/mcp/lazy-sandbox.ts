import { type Sandbox, SandboxError } from "@sandport/core";
import { KeepAlive } from "../sandbox/keep-alive.ts";

/** One sandbox for a client: made at the first call, and replaced only once the client has been told of its end. */
export class LazySandbox {
  readonly #create: (signal: AbortSignal) => Promise<Sandbox>;
  readonly #ended = new AbortController();
  readonly #keepAliveMs: number | undefined;
  #current: Promise<{ sandbox: Sandbox; keepAlive: KeepAlive }> | undefined;

  constructor(create: (signal: AbortSignal) => Promise<Sandbox>, keepAliveMs: number | undefined) {
    this.#create = create;
    this.#keepAliveMs = keepAliveMs;
  }

  async use<T>(call: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    this.#ended.signal.throwIfAborted();
    this.#current ??= this.#create(this.#ended.signal).then((sandbox) => ({
      sandbox,
      keepAlive: new KeepAlive(sandbox, this.#keepAliveMs),
    }));
    const current = this.#current;
    const forget = (): void => {
      if (this.#current === current) this.#current = undefined;
    };
    const { sandbox, keepAlive } = await current.catch((error: unknown) => {
      forget();
      const cause = error instanceof Error ? error.message : String(error);
      throw new Error(`No sandbox could be made, so nothing was done. ${cause}`, { cause: error });
    });
    try {
      return await keepAlive.during(call(sandbox));
    } catch (error) {
      if (!SandboxError.is(error, "SANDBOX_GONE")) throw error;
      forget();
      // A machine that was replaced is gone to us, and yet still there to be paid for.
      await sandbox.terminate().catch(() => {});
      const how = Date.now() >= sandbox.expiresAt.getTime() ? "has expired" : "has ended";
      const message = `The sandbox ${how}, and its files and jobs are gone. The next call starts a new one.`;
      throw new SandboxError("SANDBOX_GONE", message, { ...error, cause: error });
    }
  }

  async end(): Promise<void> {
    // A create that is aborted deletes what it made.
    this.#ended.abort();
    const current = await this.#current?.catch(() => undefined);
    await current?.sandbox.terminate();
  }
}
