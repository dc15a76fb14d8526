import type { Sandbox, SandboxProvider } from "@sandport/core";
import { unsupported } from "@sandport/core/internal";
import { local } from "@sandport/provider-local";

/** An emulator ends a machine on time. This much later the backing does, in case the emulator has died. */
const SPARE_LIFE_MS = 60_000;

type Backing = SandboxProvider<"ports" | "snapshots" | "endWithProcess">;

export interface MachinePlan {
  readonly lifeMs: number;
  readonly env?: Readonly<Record<string, string>> | undefined;
  readonly ports?: readonly number[] | undefined;
  readonly snapshot?: string | undefined;
}

/** The real local sandboxes behind one emulator's. */
export class Machines {
  readonly backing: SandboxProvider;
  readonly #ownsBacking: boolean;
  readonly #live = new Set<Sandbox>();
  readonly #booting = new Set<Promise<unknown>>();
  #closed = false;

  constructor(backing: SandboxProvider | undefined) {
    this.backing = backing ?? local({ scope: "emulator" });
    this.#ownsBacking = backing === undefined;
  }

  /** For an emulator to call at its start, if it is going to reach servers inside its machines. */
  requirePorts(): void {
    const { capabilities, name } = this.backing;
    if (!capabilities.ports) throw unsupported(`options.backing needs ports, which ${name} lacks. Use local().`);
  }

  async boot({ lifeMs, ...options }: MachinePlan): Promise<Sandbox<"ports" | "snapshots">> {
    if (this.#closed) throw new Error("The emulator is closed.");
    const { capabilities, traits } = this.backing;
    const booting = (this.backing as Backing).create({
      ...options,
      ttlMs: Math.min(lifeMs + SPARE_LIFE_MS, traits.maxTtlMs),
      endWithProcess: capabilities.endWithProcess || undefined,
    });
    this.#booting.add(booting);
    const machine = await booting.finally(() => this.#booting.delete(booting));
    this.#live.add(machine);
    return machine;
  }

  /** Never fails: `close` tries again. */
  async release(machine: Sandbox): Promise<void> {
    await machine.terminate().then(
      () => this.#live.delete(machine),
      () => {},
    );
  }

  async close(): Promise<void> {
    this.#closed = true;
    const booted = await Promise.allSettled(this.#booting as Set<Promise<Sandbox>>);
    for (const result of booted) if (result.status === "fulfilled") this.#live.add(result.value);
    await Promise.all([...this.#live].map((machine) => this.release(machine)));
    if (this.#ownsBacking) await this.backing.close();
  }
}
