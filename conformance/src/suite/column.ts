import { randomBytes } from "node:crypto";
import type { ProviderEvent, ProviderOptions } from "@sandport/core";
import type { SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import { type TapOptions, type Tapped, tap } from "../faults/tap.ts";
import type { Call, Wire } from "../faults/wire.ts";
import type { AnySandbox, Backend } from "./backend.ts";

interface Tenant {
  readonly wire: Wire;
  readonly events: ProviderEvent[];
}

/** The value is a create's token, before it is sent and once it was answered; or a sandbox's id; or a snapshot. */
export interface Made {
  readonly kind: "creating" | "answered" | "sandbox" | "snapshot";
  readonly value: string;
}

export interface ColumnOptions {
  /** Default: a new one, so that the suite sees and touches no one else's sandboxes. */
  readonly scope?: string | undefined;
  /** Told of everything that the cases make, for cleaning up after a run that is cut short. */
  readonly onMade?: ((made: Made) => void) | undefined;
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

  constructor(backend: B, options: ColumnOptions = {}) {
    this.backend = backend;
    this.scope = options.scope ?? `conformance-${randomBytes(4).toString("hex")}`;
    this.onMade = options.onMade;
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
    return tap(this.backend.provider({ scope: this.scope, ...options }), {
      carry: (call) => carry(call.operation === "create" ? this.#recorded(call, onCreated) : call),
      limits,
    });
  }

  #recorded(create: Call, onCreated: ((id: string) => void) | undefined): Call {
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
    const box = this.#free.pop() ?? (await this.shared.provider.create());
    this.#tenants.set(box.id, tenant);
    return box;
  }

  /** A sandbox in which a case has failed is not lent again. */
  takeBack(box: AnySandbox, sound: boolean): void {
    this.#tenants.delete(box.id);
    if (sound) this.#free.push(box);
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
