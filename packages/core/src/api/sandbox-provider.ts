import type { Capability, Gated, Traits } from "./capability.ts";
import type { CreateOptions } from "./create-options.ts";
import type { CallOptions } from "./provider-options.ts";
import type { Sandbox, SandboxInfo } from "./sandbox.ts";

/** `SandboxProvider` is any provider; `SandboxProvider<"ports" | "snapshots">` is one with at least those two. */
export type SandboxProvider<C extends Capability = never> = ProviderBase<C> &
  Pick<ProviderExtras<C>, ProviderMethods<C>>;
type ProviderMethods<C> = C extends "list"
  ? "list"
  : C extends "snapshots"
    ? "deleteSnapshot" | "listSnapshots"
    : never;

/** The methods that need a capability. */
export interface ProviderExtras<C extends Capability> {
  /**
   * The sandboxes of this scope that have not ended, oldest first. Needs "list". With "labels", `labels` selects those
   * that have all of them. `orphans` selects those that a failed create left: never set up, never worked in, and older
   * than `readyMs` + `startMs`. That takes one request to each sandbox of that age.
   */
  list(
    options?: CallOptions & { orphans?: boolean | undefined } & Gated<
        C,
        "labels",
        { labels?: Record<string, string> | undefined }
      >,
  ): Promise<SandboxInfo[]>;
  /** This scope's snapshots, oldest first, as `create` and `deleteSnapshot` take them. Needs "snapshots". */
  listSnapshots(options?: CallOptions): Promise<{ snapshot: string; createdAt?: Date }[]>;
  /** Deletes what `sandbox.snapshot()` saved. Needs "snapshots". */
  deleteSnapshot(snapshot: string, options?: CallOptions): Promise<void>;
}

/** Disposal is `close`. */
export interface ProviderBase<C extends Capability> extends AsyncDisposable {
  /** Provider and runtime, such as "local:docker" or "gcp:shell". */
  readonly name: string;
  /** What it can do. `supports` tests for one and narrows the type. */
  readonly capabilities: Readonly<Record<Capability, boolean> & Record<C, true>>;
  /** How it isolates, and which guarantees it gives. */
  readonly traits: Traits;
  /**
   * Makes a sandbox, and resolves once it has answered. A create that fails deletes what it made.
   *
   * @example
   * const box = await provider.create({ ttlMs: 5 * 60_000, files: { "hello.sh": "echo hello" } });
   * try {
   *   console.log((await box.run("sh hello.sh")).stdout);
   * } finally {
   *   await box.terminate();
   * }
   */
  create(options?: CreateOptions<C>): Promise<Sandbox<C>>;
  /** By id or by name. Undefined only when there is no such sandbox. */
  get(key: string | { name: string }, options?: CallOptions): Promise<Sandbox<C> | undefined>;
  /**
   * Finds a sandbox by a name of your choice or by a saved ref, or makes one. The options count only if it creates.
   *
   * @example
   * const { sandbox, created } = await provider.getOrCreate({ name: "ticket/4711" });
   * if (created) await sandbox.run("git init");
   */
  getOrCreate(
    key: { name: string } | { ref: string | null | undefined },
    options?: CreateOptions<C>,
  ): Promise<{ sandbox: Sandbox<C>; created: boolean }>;
  /**
   * A handle from `sandbox.ref`. Sends no request: the first call on it finds out whether the sandbox is still there.
   *
   * @example
   * const { stdout } = await provider.connect(box.ref).run("ls");
   */
  connect(ref: string): Sandbox<C>;
  /** Ends a sandbox by its id, and resolves once it is seen gone. One that was already gone is a success. */
  terminate(id: string, options?: CallOptions): Promise<void>;
  /** Releases connections, and stops looking for what failed creates may have left. Ends no sandbox. */
  close(): Promise<void>;
}

export type CapabilitiesOf<P extends SandboxProvider> = {
  [K in Capability]: P["capabilities"][K] extends true ? K : never;
}[Capability];
