import type { CreateOptions } from "../lifecycle/create-options.ts";
import type { Sandbox, SandboxInfo } from "../sandbox/sandbox.ts";
import type { Capability, Traits } from "./capability.ts";
import type { CallOptions } from "./provider-options.ts";

/** `SandboxProvider` is any provider; `SandboxProvider<"ports" | "snapshots">` is one with at least those two. */
export type SandboxProvider<C extends Capability = never> = ProviderBase<C> & Pick<ProviderExtras, ProviderMethods<C>>;
type ProviderMethods<C> = C extends "list" ? "list" : C extends "snapshots" ? "deleteSnapshot" : never;

export interface ProviderExtras {
  list(options?: CallOptions): Promise<SandboxInfo[]>;
  deleteSnapshot(snapshot: string, options?: CallOptions): Promise<void>;
}

export interface ProviderBase<C extends Capability> extends AsyncDisposable {
  /** Provider and runtime, such as "local:docker" or "gcp:shell". */
  readonly name: string;
  readonly capabilities: Readonly<Record<Capability, boolean> & Record<C, true>>;
  readonly traits: Traits;
  /** Resolves once the sandbox has answered. A create that fails deletes what it made. */
  create(options?: CreateOptions<C>): Promise<Sandbox<C>>;
  /** By id or by name. Undefined only when there is no such sandbox. */
  get(key: string | { name: string }, options?: CallOptions): Promise<Sandbox<C> | undefined>;
  /** By a name of your choice, or by a saved ref (none yet: it creates). */
  getOrCreate(
    key: { name: string } | { ref: string | null | undefined },
    options?: CreateOptions<C>,
  ): Promise<{ sandbox: Sandbox<C>; created: boolean }>;
  /** Sends no request: the first call on the handle finds out whether the sandbox is still there. */
  connect(ref: string): Sandbox<C>;
  terminate(id: string, options?: CallOptions): Promise<void>;
  /** Releases connections. Ends no sandbox. */
  close(): Promise<void>;
}

export type CapabilitiesOf<P extends SandboxProvider> = {
  [K in Capability]: P["capabilities"][K] extends true ? K : never;
}[Capability];
