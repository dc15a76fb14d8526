import type { Channel } from "../drivers/channel.ts";
import { SandboxError } from "../errors/sandbox-error.ts";
import type { Guest } from "../guest/guest.ts";
import { shellGuest } from "../guest/shell-guest.ts";
import { stopBlankMachine } from "../lifecycle/examine.ts";
import type { Workload } from "../lifecycle/workload.ts";
import type { Backend } from "../provider/backend.ts";
import { dropFromDiagnostics } from "./diagnostics.ts";
import type { SandboxAddress } from "./ref.ts";
import { WeakValues } from "./weak-values.ts";

/** Closes the channel of a connection that no handle, job or call uses any more. */
const unused = new FinalizationRegistry<Channel>((channel) => void channel.close?.());

/** What all of one provider's handles on one sandbox share. */
export class Connection {
  readonly id: string;
  /** The latest that a handle had. */
  address: SandboxAddress | undefined;
  workload: Workload | undefined;
  /** Handles that have not been disposed of. */
  handles = 0;
  terminated = false;
  /** Where any call boots a machine: requests that were neither answered nor refused, and so may yet boot this one. */
  unanswered = 0;
  readonly backend: Backend;
  #channel: Channel | undefined;
  #guests: ((generation?: string) => Guest) | undefined;

  constructor(backend: Backend, id: string) {
    this.backend = backend;
    this.id = id;
  }

  guest(generation?: string): Guest {
    const { driver, name, context } = this.backend;
    if (driver.guest) return driver.guest({ id: this.id, generation });
    if (!this.#guests) {
      this.#channel = reopening(driver, this.id);
      unused.register(this, this.#channel);
      // These callbacks hold `this`, which keeps the connection alive for as long as any of its guests is.
      this.#guests = shellGuest({
        id: this.id,
        providerName: name,
        context,
        channel: this.#counting(this.#channel),
        lookUp: this.backend.driver.bootsOnCall ? undefined : (signal) => this.backend.stateOf(this.id, signal),
        onBlank: () => stopBlankMachine(this.backend, this.id),
      });
    }
    return this.#guests(generation);
  }

  async close(): Promise<void> {
    await this.#channel?.close?.();
  }

  #counting(channel: Channel): Channel {
    const run: Channel["run"] = async (request, signal) => {
      this.unanswered++;
      try {
        const reply = await channel.run(request, signal);
        this.unanswered--;
        return reply;
      } catch (error) {
        if (SandboxError.is(error) && error.effect === "none") this.unanswered--;
        throw error;
      }
    };
    return this.backend.driver.bootsOnCall ? { ...channel, run } : channel;
  }
}

/** One connection for each sandbox in use. None is kept alive from here, so a long-lived server does not grow. */
export class Connections {
  readonly #backend: Backend;
  readonly #byId = new WeakValues<string, Connection>();

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  open(id: string): Connection {
    const known = this.#byId.get(id);
    if (known) return known;
    const connection = new Connection(this.#backend, id);
    this.#byId.set(id, connection);
    return connection;
  }

  /** For a sandbox that has been terminated. */
  async forget(id: string): Promise<void> {
    dropFromDiagnostics(this.#backend.name, id);
    const connection = this.#byId.get(id);
    if (!connection) return;
    this.#byId.delete(id);
    connection.terminated = true;
    await connection.close();
  }

  async closeAll(): Promise<void> {
    await Promise.all(this.#byId.values().map((connection) => connection.close()));
  }
}

/** A channel that opens again if it is used after a close, so that `provider.close()` breaks no handle. */
function reopening(driver: { channel(id: string): Channel }, id: string): Channel {
  let open: Channel | undefined;
  const current = (): Channel => {
    open ??= driver.channel(id);
    return open;
  };
  const { limits, workdir } = current();
  return {
    limits,
    workdir,
    run: (request, signal) => current().run(request, signal),
    ...(current().launch && { launch: async (script, signal) => current().launch?.(script, signal) }),
    async close() {
      const closing = open;
      open = undefined;
      // There is nothing to do about a connection that will not close, and it must not fail a terminate.
      await closing?.close?.().catch(() => {});
    },
  };
}
