import { T as CallOptions, a as Capability, c as Traits, g as WaitCondition, l as FileContent, n as Sandbox, o as Gated, r as SandboxInfo, s as Isolation, v as Command } from "./sandbox-Bso2xHqF.js";

//#region packages/core/src/lifecycle/create-options.d.ts
type CreateOptions<C extends Capability = never> = CreateBase & Gated<C, "image", {
  image?: string | undefined;
}> & Gated<C, "resources", {
  cpus?: number | undefined;
  memoryMb?: number | undefined;
}> & Gated<C, "egress", {
  egress?: "deny" | "allow" | (["egressDomains"] extends [C] ? {
    domains: readonly string[];
  } : never) | undefined;
}> & Gated<C, "ports", {
  ports?: readonly number[] | undefined;
}> & Gated<C, "mounts", {
  mounts?: readonly Mount[] | undefined;
}> & Gated<C, "snapshots", {
  snapshot?: string | undefined;
}> & Gated<C, "endWithProcess", {
  endWithProcess?: boolean | undefined;
}>;
interface CreateBase extends CallOptions {
  /** A hard lifetime, counted from creation. Default 15 minutes. */
  ttlMs?: number | undefined;
  /** Seen by every command, from any handle. */
  env?: Record<string, string | undefined> | undefined;
  /** Written before the workload starts. */
  files?: Record<string, FileContent> | undefined;
  /** A job started with the sandbox; nothing starts without it. `{}` runs the image's own entrypoint. */
  workload?: {
    command?: Command | undefined;
    waitFor?: WaitCondition | undefined;
  } | undefined;
  /** Refuse to start on anything weaker. */
  requireIsolation?: Isolation | undefined;
  /** With SANDPORT_REUSE=1 as well: adopt a live sandbox made with the same options, and leave it running. */
  reuse?: boolean | undefined;
}
interface Mount {
  hostPath: string;
  path: string;
  /** Default true. */
  readOnly?: boolean | undefined;
}
//#endregion
//#region packages/core/src/provider/sandbox-provider.d.ts
/** `SandboxProvider` is any provider; `SandboxProvider<"ports" | "snapshots">` is one with at least those two. */
type SandboxProvider<C extends Capability = never> = ProviderBase<C> & Pick<ProviderExtras, ProviderMethods<C>>;
type ProviderMethods<C> = C extends "list" ? "list" : C extends "snapshots" ? "deleteSnapshot" : never;
interface ProviderExtras {
  list(options?: CallOptions): Promise<SandboxInfo[]>;
  deleteSnapshot(snapshot: string, options?: CallOptions): Promise<void>;
}
interface ProviderBase<C extends Capability> extends AsyncDisposable {
  /** Provider and runtime, such as "local:docker" or "gcp:shell". */
  readonly name: string;
  readonly capabilities: Readonly<Record<Capability, boolean> & Record<C, true>>;
  readonly traits: Traits;
  /** Resolves once the sandbox has answered. A create that fails deletes what it made. */
  create(options?: CreateOptions<C>): Promise<Sandbox<C>>;
  /** By id or by name. Undefined only when there is no such sandbox. */
  get(key: string | {
    name: string;
  }, options?: CallOptions): Promise<Sandbox<C> | undefined>;
  /** By a name of your choice, or by a saved ref (none yet: it creates). */
  getOrCreate(key: {
    name: string;
  } | {
    ref: string | null | undefined;
  }, options?: CreateOptions<C>): Promise<{
    sandbox: Sandbox<C>;
    created: boolean;
  }>;
  /** Sends no request: the first call on the handle finds out whether the sandbox is still there. */
  connect(ref: string): Sandbox<C>;
  terminate(id: string, options?: CallOptions): Promise<void>;
  /** Releases connections. Ends no sandbox. */
  close(): Promise<void>;
}
type CapabilitiesOf<P extends SandboxProvider> = { [K in Capability]: P["capabilities"][K] extends true ? K : never }[Capability];
//#endregion
export { Mount as i, SandboxProvider as n, CreateOptions as r, CapabilitiesOf as t };