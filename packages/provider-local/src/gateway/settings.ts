import type { SandboxSpec } from "@sandport/core/driver";

export type Secret = NonNullable<SandboxSpec["secrets"]>[number];

/** The proxies that this host itself has to use. */
export interface HostProxies {
  readonly http: string | undefined;
  readonly https: string | undefined;
  /** As in NO_PROXY. */
  readonly exempt: string;
}

export interface EgressSettings {
  /** Undefined allows all. */
  readonly domains: readonly string[] | undefined;
  readonly secrets: readonly Secret[];
  readonly hostProxies: HostProxies;
  /** Files of certificate authorities that the host's variables name. */
  readonly hostAuthorityFiles: readonly string[];
}

/** It holds secrets, so it reaches the gateway through a pipe, and never in a file or an argument. */
export interface GatewaySettings {
  readonly ports: readonly number[];
  /** Undefined when it is denied. */
  readonly egress: EgressSettings | undefined;
}
