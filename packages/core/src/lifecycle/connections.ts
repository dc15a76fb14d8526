import type { Channel } from "../driver/channel.ts";
import type { Guest } from "../driver/guest.ts";
import type { SandboxAddress } from "../formats/ref.ts";
import { shellGuest } from "../guest/shell-guest.ts";
import type { Backend } from "./backend.ts";
import { WeakValues } from "./weak-values.ts";

/** Closes the channel of a connection that no handle, job or call uses any more. */
const unused = new FinalizationRegistry<Channel>((channel) => void channel.close?.());

/** What all of one provider's handles on one sandbox share. */
export class Connection {
  readonly id: string;
  /** The latest that a handle had. */
  address: SandboxAddress | undefined;
  /** Handles that have not been disposed of. */
  handles = 0;
  terminated = false;
  /** The latest expiry that a handle has learnt of, for each generation. */
  readonly expiries = new Map<string | undefined, number>();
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
      const { lookUp } = driver;
      // These callbacks hold `this`, which keeps the connection alive for as long as any of its guests is.
      this.#guests = shellGuest({
        id: this.id,
        providerName: name,
        mayUseVarTmp: driver.privateVarTmp,
        context,
        channel: this.#channel,
        lookUp: lookUp && ((signal) => lookUp(this.id, signal)),
        onBlank: async () => void (await driver.meetStranger(this.id, "blank")),
      });
    }
    return this.#guests(generation);
  }

  async close(): Promise<void> {
    await this.#channel?.close?.();
  }
}

/** One connection for each sandbox in use. None is kept alive from here, so a long-lived server does not grow. */
const byBackend = new WeakMap<Backend, WeakValues<string, Connection>>();

export function connectionTo(backend: Backend, id: string): Connection {
  const byId = byBackend.get(backend) ?? new WeakValues<string, Connection>();
  byBackend.set(backend, byId);
  const known = byId.get(id);
  if (known) return known;
  const connection = new Connection(backend, id);
  byId.set(id, connection);
  return connection;
}

/** For a sandbox that has been terminated. */
export async function forgetConnection(backend: Backend, id: string): Promise<void> {
  const connection = byBackend.get(backend)?.get(id);
  if (!connection) return;
  byBackend.get(backend)?.delete(id);
  connection.terminated = true;
  await connection.close();
}

export async function closeConnections(backend: Backend): Promise<void> {
  const connections = byBackend.get(backend)?.values() ?? [];
  await Promise.all(connections.map((connection) => connection.close()));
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
    ...(current().hold && { hold: (request, signal) => (current() as Required<Channel>).hold(request, signal) }),
    async close() {
      const closing = open;
      open = undefined;
      // There is nothing to do about a connection that will not close, and it must not fail a terminate.
      await closing?.close?.().catch(() => {});
    },
  };
}
