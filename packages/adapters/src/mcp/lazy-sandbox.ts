import { type Sandbox, SandboxError } from "@sandport/core";

/** One sandbox for a client: made at the first call, and replaced only once the client has been told of its end. */
export class LazySandbox {
  readonly #create: (signal: AbortSignal) => Promise<Sandbox>;
  readonly #ended = new AbortController();
  #current: Promise<Sandbox> | undefined;

  constructor(create: (signal: AbortSignal) => Promise<Sandbox>) {
    this.#create = create;
  }

  async use<T>(call: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    this.#ended.signal.throwIfAborted();
    this.#current ??= this.#create(this.#ended.signal);
    const current = this.#current;
    const forget = (): void => {
      if (this.#current === current) this.#current = undefined;
    };
    const sandbox = await current.catch((error: unknown) => {
      forget();
      const cause = error instanceof Error ? error.message : String(error);
      throw new Error(`No sandbox could be made, so nothing was done. ${cause}`, { cause: error });
    });
    try {
      return await call(sandbox);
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
    const sandbox = await this.#current?.catch(() => undefined);
    await sandbox?.terminate();
  }
}
