/** What only some providers can do. Using one that a provider lacks is a compile error and an UNSUPPORTED error. */
export type Capability =
  | "image"
  | "resources"
  | "egress"
  | "egressDomains"
  | "ports"
  | "mounts"
  | "pause"
  | "snapshots"
  | "list"
  | "endWithProcess"
  | "extend"
  | "labels"
  | "secrets";

/** The options `T` where the provider has capability `K`, else the same keys forbidden. */
export type Gated<C extends Capability, K extends Capability, T> = [K] extends [C] ? T : { [P in keyof T]?: undefined };

/** What stands between a command and the host, from weakest to strongest. */
export type Isolation = "namespaces" | "container" | "gvisor" | "microvm";

/** Facts about a provider that change no method or option. */
export interface Traits {
  /** What `requireIsolation` is compared with. */
  readonly isolation: Isolation;
  /** A lost reply is recovered instead of ending in OUTCOME_UNKNOWN. */
  readonly recovery: boolean;
  /** Racing `getOrCreate` calls with one name always get one sandbox. */
  readonly atomicNames: boolean;
  /** What a sandbox gets when `egress` is not given, or cannot be. */
  readonly defaultEgress: "deny" | "allow" | "unknown";
  /** A command cannot write through a read-only mount. */
  readonly readOnlyMountsEnforced: boolean;
  /** A snapshot stops the machine: its jobs end, and its workload is started again. */
  readonly snapshotRestartsWorkload: boolean;
  /** False where a pause is sure to keep only the files, `env` and keys, so that running jobs may be lost. Default true. */
  readonly pauseKeepsProcesses?: boolean;
  /** The longest `ttlMs` that this provider grants. `extend` stops this long after a sandbox was made. */
  readonly maxTtlMs: number;
}
