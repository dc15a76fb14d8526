import type { Server } from "node:http";
import { egressProxy } from "./proxy/proxy.ts";
import type { EgressSettings } from "./settings.ts";
import { readHostTrust, type Trust } from "./trust.ts";

export interface Egress {
  /** Not yet listening. */
  readonly proxy: Server;
  /** What the sandbox has to trust: what the host does, and the authority that stands in for its secrets' domains. */
  readonly trust: Trust;
}

export async function openEgress(settings: EgressSettings): Promise<Egress> {
  const host = readHostTrust(settings.hostAuthorityFiles);
  const trusted = host.usual + host.extra;
  if (settings.secrets.length === 0) return { proxy: egressProxy(settings, trusted), trust: host };
  const { createAuthority } = await import("./proxy/authority.ts");
  const authority = await createAuthority();
  const proxy = egressProxy(settings, trusted, authority);
  return { proxy, trust: { ...host, extra: `${authority.certificate}\n${host.extra}` } };
}
