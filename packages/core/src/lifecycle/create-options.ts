import type { Command } from "../commands/command.ts";
import type { WaitCondition } from "../commands/job.ts";
import type { FileContent } from "../files/files.ts";
import type { Capability, Gated, Isolation } from "../provider/capability.ts";
import type { CallOptions } from "../provider/provider-options.ts";

export type CreateOptions<C extends Capability = never> = CreateBase &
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
  Gated<C, "endWithProcess", { endWithProcess?: boolean | undefined }>;

export interface CreateBase extends CallOptions {
  /** A hard lifetime, counted from creation. Default 15 minutes. */
  ttlMs?: number | undefined;
  /** Seen by every command, from any handle. */
  env?: Record<string, string | undefined> | undefined;
  /** Written before the workload starts. */
  files?: Record<string, FileContent> | undefined;
  /** A job started with the sandbox; nothing starts without it. `{}` runs the image's own entrypoint. */
  workload?: { command?: Command | undefined; waitFor?: WaitCondition | undefined } | undefined;
  /** Refuse to start on anything weaker. */
  requireIsolation?: Isolation | undefined;
  /** With SANDPORT_REUSE=1 as well: adopt a live sandbox made with the same options, and leave it running. */
  reuse?: boolean | undefined;
}

export interface Mount {
  hostPath: string;
  path: string;
  /** Default true. */
  readOnly?: boolean | undefined;
}
