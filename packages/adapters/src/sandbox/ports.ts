import { type PortAddress, type PortForward, type Sandbox, SandboxError, supports } from "@sandport/core";

/** One address on this host for each port of a sandbox. */
export class Ports {
  readonly #sandbox: Sandbox;
  readonly #forwards = new Map<number, Promise<PortForward>>();
  /** Stops a call that is under way from opening a port that nothing would close. */
  readonly #closed = new AbortController();

  constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox;
  }

  /** Either way it asks the sandbox, so one that has ended has no address. */
  async addressOf(guestPort: number): Promise<PortAddress> {
    if (!supports(this.#sandbox, "ports")) await this.#sandbox.info();
    return (await this.declared(guestPort)) ?? this.#forwarded(guestPort);
  }

  /** The address of a port that was published at create. */
  async declared(guestPort: number): Promise<PortAddress | undefined> {
    const sandbox = this.#sandbox;
    if (!supports(sandbox, "ports")) return undefined;
    try {
      return await sandbox.port(guestPort);
    } catch (error) {
      if (SandboxError.is(error, "INVALID_INPUT") || SandboxError.is(error, "NOT_FOUND")) return undefined;
      throw error;
    }
  }

  /** Terminating the sandbox does this too, but only if it succeeds, and a forward keeps the process alive. */
  async close(): Promise<void> {
    this.#closed.abort();
    const forwards = [...this.#forwards.values()];
    this.#forwards.clear();
    await Promise.allSettled(forwards.map(async (forward) => (await forward).close()));
  }

  #forwarded(guestPort: number): Promise<PortAddress> {
    const forward = this.#forwards.get(guestPort) ?? this.#sandbox.forward(guestPort, { signal: this.#closed.signal });
    this.#forwards.set(guestPort, forward);
    forward.catch(() => this.#forwards.delete(guestPort));
    return forward;
  }
}
