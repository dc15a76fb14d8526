import type { Capability, Gated, Isolation } from "./capability.ts";
import type { Command } from "./command.ts";
import type { FileContent } from "./files.ts";
import type { WaitCondition } from "./job.ts";
import type { CallOptions } from "./provider-options.ts";
import type { Sandbox } from "./sandbox.ts";

/**
 * What a new sandbox is made with. These options need a capability:
 *
 * - `image`: the container image to start from.
 * - `cpus`, `memoryMb` ("resources"): its limits.
 * - `egress`: whether it can reach the network; with "egressDomains", which domains.
 * - `ports`: ports inside to publish on this host's loopback, for `sandbox.port`.
 * - `mounts`: files and folders of this host to show inside.
 * - `snapshot` ("snapshots"): what `sandbox.snapshot()` gave, to start from.
 * - `endWithProcess`: ends the sandbox when this process dies, even by SIGKILL.
 * - `idleTimeoutMs` ("extend"): ends it sooner than `ttlMs`, once it has had no call and no running job for this long.
 * - `labels`: any text to keep with it, which `info` and `list` show and `list` selects by.
 * - `secrets`: variables in which commands see only a placeholder. Outside the sandbox, the `value` takes its place in
 *   HTTPS requests to its `domains`, which `egress` must allow.
 */
export type CreateOptions<C extends Capability = never> = CreateBase<C> &
  Gated<C, "image", { image?: string | undefined }> &
  Gated<C, "resources", { cpus?: number | undefined; memoryMb?: number | undefined }> &
  Gated<
    C,
    "egress",
    { egress?: "deny" | "allow" | (["egressDomains"] extends [C] ? { domains: readonly string[] } : never) | undefined }
  > &
  Gated<C, "ports", { ports?: readonly number[] | undefined }> &
  Gated<C, "mounts", { mounts?: readonly Mount[] | undefined }> &
  Gated<C, "snapshots", { snapshot?: string | undefined }> &
  Gated<C, "endWithProcess", { endWithProcess?: boolean | undefined }> &
  Gated<C, "extend", { idleTimeoutMs?: number | undefined }> &
  Gated<C, "labels", { labels?: Record<string, string> | undefined }> &
  Gated<C, "secrets", { secrets?: Record<string, { value: string; domains: readonly string[] }> | undefined }>;

/** The options that every provider takes. */
export interface CreateBase<C extends Capability = never> extends CallOptions {
  /** A hard lifetime, counted from creation. Only `extend` moves its end. Default 15 minutes. */
  ttlMs?: number | undefined;
  /** Seen by every command, from any handle. */
  env?: Record<string, string | undefined> | undefined;
  /**
   * Starts with a copy of this live sandbox's `workdir` and `env`, under your own `files` and `env`. It may be on any
   * provider, and is left as it is.
   */
  from?: Sandbox | undefined;
  /** Paths and their contents, written before the workload starts. */
  files?: Record<string, FileContent> | undefined;
  /**
   * Sets up a new sandbox, after `files` and before the workload. Other callers wait for it, however long it takes. If it
   * throws, the sandbox is deleted and you get that error.
   */
  onCreate?: ((sandbox: Sandbox<C>) => unknown) | undefined;
  /** A job started with the sandbox; nothing starts without it. `{}` runs the image's own entrypoint. */
  workload?: { command?: Command | undefined; waitFor?: WaitCondition | undefined } | undefined;
  /** Refuse to start on anything weaker. */
  requireIsolation?: Isolation | undefined;
  /** With SANDPORT_REUSE=1 as well: adopt a live sandbox made with the same options, and leave it running. */
  reuse?: boolean | undefined;
}

/** A file or folder of this host, shown inside the sandbox. */
export interface Mount {
  /** It must exist. */
  hostPath: string;
  /** Where it appears: an absolute path. */
  path: string;
  /** Default true. */
  readOnly?: boolean | undefined;
}
