import { resolve } from "node:path";
import type { SandboxSpec } from "@sandport/core/driver";
import type { EgressSettings, GatewaySettings } from "./settings.ts";

const AUTHORITY_VARIABLES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"];

/** Undefined for a sandbox that needs no gateway. The host's network is taken as the creator's variables describe it. */
export function planGateway(spec: SandboxSpec): GatewaySettings | undefined {
  const egress = planEgress(spec);
  return egress || spec.ports.length > 0 ? { ports: spec.ports, egress } : undefined;
}

function planEgress({ egress = "deny", secrets = [] }: SandboxSpec): EgressSettings | undefined {
  if (egress === "deny") return undefined;
  const variable = (name: string): string | undefined => process.env[name] || process.env[name.toUpperCase()];
  return {
    domains: egress === "allow" ? undefined : egress.domains,
    secrets,
    hostProxies: { http: variable("http_proxy"), https: variable("https_proxy"), exempt: variable("no_proxy") ?? "" },
    hostAuthorityFiles: hostAuthorityFiles(),
  };
}

export function hostAuthorityFiles(): string[] {
  const named = AUTHORITY_VARIABLES.flatMap((name) => process.env[name] || []);
  return [...new Set(named.map((path) => resolve(path)))];
}
