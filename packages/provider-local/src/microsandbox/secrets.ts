import { existsSync } from "node:fs";
import { covers } from "@sandport/core/domains";
import type { SandboxSpec } from "@sandport/core/driver";
import type { NetworkBuilder, SecretBuilder, TlsBuilder } from "microsandbox";
import { hostAuthorityFiles } from "../gateway/plan.ts";

type Network = InstanceType<typeof NetworkBuilder>;
type ViolationAction = Parameters<Parameters<Network["onSecretViolation"]>[0]>[0];

export function withSecrets(network: Network, { secrets, egress }: SandboxSpec): Network {
  if (!secrets) return network;
  for (const { name, placeholder, value, domains } of secrets) {
    network.secret((secret: InstanceType<typeof SecretBuilder>) => {
      for (const domain of domains) {
        if (domain.startsWith("*.")) secret.allowHostPattern(domain);
        else secret.allowHost(domain);
      }
      return secret.env(name).value(value).placeholder(placeholder);
    });
  }
  const withSecret = secrets.flatMap(({ domains }) => domains);
  const needsNone = (domain: string): boolean =>
    !covers(withSecret, domain) && !withSecret.some((other) => covers([domain], other));
  // Without `tls` the package would send the placeholder on, and say nothing.
  network.tls((tls: InstanceType<typeof TlsBuilder>) => {
    for (const domain of typeof egress === "object" ? egress.domains.filter(needsNone) : []) tls.bypass(domain);
    for (const path of hostAuthorityFiles().filter((file) => existsSync(file))) tls.upstreamCaCert(path);
    return tls;
  });
  // Otherwise it drops a request that takes a placeholder elsewhere, such as a prompt that quotes one.
  return network.onSecretViolation((action: ViolationAction) => action.passthroughAllHosts(true));
}
