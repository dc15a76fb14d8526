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
  | "endWithProcess";

/** The options `T` where the provider has capability `K`, else the same keys forbidden. */
export type Gated<C extends Capability, K extends Capability, T> = [K] extends [C] ? T : { [P in keyof T]?: undefined };

export type Isolation = "namespaces" | "container" | "gvisor" | "microvm";

export interface Traits {
  readonly isolation: Isolation;
  /** A lost reply is recovered instead of ending in OUTCOME_UNKNOWN. */
  readonly recovery: boolean;
  /** Racing `getOrCreate` calls with one name always get one sandbox. */
  readonly atomicNames: boolean;
  /** What a sandbox gets when `egress` is not given, or cannot be. */
  readonly defaultEgress: "deny" | "allow" | "unknown";
  readonly readOnlyMountsEnforced: boolean;
  readonly snapshotRestartsWorkload: boolean;
  /** The longest `ttlMs` that this provider grants. */
  readonly maxTtlMs: number;
}
