import { randomBytes } from "node:crypto";
import type { ProviderEvent, ProviderOptions } from "@sandport/core";
import { Pacer, type SandboxRecord, type SandboxSpec } from "@sandport/core/driver";
import { type TapOptions, type Tapped, tap } from "../faults/tap.ts";
import type { Call, Wire } from "../faults/wire.ts";
import type { AnySandbox, Backend } from "./backend.ts";
import { insist } from "./insist.ts";

interface Tenant {
  readonly wire: Wire;
  readonly events: ProviderEvent[];
}

/** The value is a create's token, before it is sent and once it was answered; or the driver's id for the thing. */
export interface Made {
  readonly kind: "creating" | "answered" | "sandbox" | "snapshot";
  readonly value: string;
}

export interface ColumnOptions {
  /** Default: a new one, so that the suite sees and touches no one else's sandboxes. */
  readonly scope?: string | undefined;
  /** Told of everything that the cases make, for cleaning up after a run that is cut short. */
  readonly onMade?: ((made: Made) => void) | undefined;
  /** The account's quota. Each provider paces itself alone, and a column is about a hundred of them. */
  readonly callsPerSecond?: number | undefined;
}

/** One backend's run of the suite. Creating is slow, so it lends sandboxes to the cases, each to one at a time. */
export class Column<B extends Backend = Backend> {
  readonly backend: B;
  readonly scope: string;
  readonly shared: Tapped;
  readonly onMade: ColumnOptions["onMade"];
  readonly #free: AnySandbox[] = [];
  readonly #tenants = new Map<string | undefined, Tenant>();
  readonly #made = new Set<string>();
  /** When each sandbox is half way to its end, and too old to lend. */
  readonly #retiresAt = new WeakMap<AnySandbox, number>();
  readonly #pacer: Pacer | undefined;

  constructor(backend: B, options: ColumnOptions = {}) {
    this.backend = backend;
    this.scope = options.scope ?? `conformance-${randomBytes(4).toString("hex")}`;
    this.onMade = options.onMade;
    this.#pacer = options.callsPerSecond ? new Pacer({ calls: 1, windowMs: 1000 / options.callsPerSecond }) : undefined;
    this.shared = this.tap(
      { onEvent: (event) => this.#tenants.get(event.sandboxId)?.events.push(event) },
      {
        carry: (call) => this.#tenants.get(call.sandboxId)?.wire.carry(call) ?? call.send(),
        onCreated: (id) => this.#made.add(id),
      },
    );
  }

  /** `onCreated` is told of every sandbox that the backend made, even if its reply is then lost. */
  tap(options: ProviderOptions, { carry, onCreated, limits }: TapOptions & { onCreated?(id: string): void }): Tapped {
    // A case that sets short budgets must not spend them in the queue.
    const pacer = options.budgets ? undefined : this.#pacer;
    return tap(this.backend.provider({ scope: this.scope, ...options }), {
      carry: (given) => {
        this.#noteBoot(given.sandboxId);
        const call = pacer ? paced(given, pacer) : given;
        if (call.operation === "create") return carry(this.#recordedCreate(call, onCreated));
        return carry(call.operation === "snapshot" ? this.#recordedSnapshot(call) : call);
      },
      limits,
    });
  }

  /** Where any call boots a machine, merely looking for a name leaves one. */
  #noteBoot(id: string | undefined): void {
    if (!id || !this.shared.driver.bootsOnCall?.idComesFromName(id) || this.#made.has(id)) return;
    this.#made.add(id);
    this.onMade?.({ kind: "sandbox", value: id });
  }

  #recordedSnapshot(snapshot: Call): Call {
    const send: Call["send"] = async (signal) => {
      const value = (await snapshot.send(signal)) as string;
      this.onMade?.({ kind: "snapshot", value });
      return value;
    };
    return { ...snapshot, send };
  }

  #recordedCreate(create: Call, onCreated: ((id: string) => void) | undefined): Call {
    const { token } = create.input as SandboxSpec;
    const send: Call["send"] = async (signal) => {
      this.onMade?.({ kind: "creating", value: token });
      const record = (await create.send(signal)) as SandboxRecord;
      this.onMade?.({ kind: "sandbox", value: record.id });
      this.onMade?.({ kind: "answered", value: token });
      onCreated?.(record.id);
      return record;
    };
    return { ...create, send };
  }

  async lend(tenant: Tenant): Promise<AnySandbox> {
    const used = this.#free.pop();
    if (used && (this.#retiresAt.get(used) ?? 0) < Date.now()) {
      await used.terminate();
      return this.lend(tenant);
    }
    const box = used ?? (await this.shared.provider.create());
    this.#tenants.set(box.id, tenant);
    return box;
  }

  /** A sandbox in which a case has failed is not lent again. */
  takeBack(box: AnySandbox, sound: boolean): void {
    this.#tenants.delete(box.id);
    if (!this.#retiresAt.has(box)) this.#retiresAt.set(box, (Date.now() + Number(box.expiresAt)) / 2);
    if (sound) this.#free.push(box);
  }

  /** Whether the backend itself still has the sandbox. */
  async exists(id: string): Promise<boolean> {
    if (this.backend.emulator) return this.backend.emulator.sandboxIds().includes(id);
    const { driver } = this.shared;
    if (driver.bootsOnCall) {
      // Such a backend says that every id is running. Only the guest can tell.
      await using provider = this.backend.provider({ scope: this.scope });
      return (await provider.get(id)) !== undefined;
    }
    const record = await insist((signal) => driver.get(id, signal));
    return record !== undefined && record.state !== "terminated";
  }

  async close(): Promise<void> {
    const { provider } = this.shared;
    try {
      const strays = provider.capabilities.list ? await provider.list() : [];
      const ids = new Set([...this.#made, ...strays.filter(({ state }) => state !== "terminated").map(({ id }) => id)]);
      await Promise.all([...ids].map((id) => provider.terminate(id)));
    } finally {
      await provider.close();
      await this.backend.close?.();
    }
  }
}

function paced(call: Call, pacer: Pacer): Call {
  return { ...call, send: (signal = call.signal) => pacer.turn(signal).then(() => call.send(signal)) };
}
