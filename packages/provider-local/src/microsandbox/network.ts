import { isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";
import type { SandboxSpec } from "@sandport/core/driver";
import type { DnsBuilder, InterfaceOverridesBuilder, NetworkBuilder, NetworkPolicy } from "microsandbox";
import type { Builder, Sdk } from "./sdk.ts";
import { withSecrets } from "./secrets.ts";

/**
 * Left to itself, the package gives no address on a host with no default route, and ports then fail without a word.
 * Each machine has a network of its own, so all can have the same one.
 */
const GUEST_ADDRESS = "172.16.0.2";

export function configureNetwork(sdk: Sdk, builder: Builder, spec: SandboxSpec): void {
  const { egress = "deny", ports } = spec;
  const domains = typeof egress === "string" ? [] : egress.domains;
  if (egress !== "allow" && domains.length + ports.length === 0) {
    builder.disableNetwork();
    return;
  }
  builder.network((network: InstanceType<typeof NetworkBuilder>) =>
    withSecrets(network, spec)
      .policy(egress === "allow" ? allButTheHost(sdk) : onlyDomains(sdk, domains))
      .interface((nic: InstanceType<typeof InterfaceOverridesBuilder>) => nic.ipv4(GUEST_ADDRESS))
      // It drops private addresses from DNS answers. Where rules go by name, that keeps a name from leading to the host.
      .dns((dns: InstanceType<typeof DnsBuilder>) => dns.rebindProtection(egress !== "allow")),
  );
}

/** Not `allowAll`, which would open the host's loopback and the cloud's metadata address. The first rule that fits wins. */
function allButTheHost({ Destination, NetworkPolicy, Rule }: Sdk): NetworkPolicy {
  const open = NetworkPolicy.fromProfiles(["public", "private"]);
  const own = Object.values(networkInterfaces())
    .flatMap((entries = []) => entries)
    .map(({ address }) => Rule.denyEgress(Destination.cidr(`${address}/${isIPv6(address) ? 128 : 32}`)));
  return { ...open, rules: [Rule.allowDns(), ...own, ...open.rules] };
}

/** There is no rule for DNS as such: it would let any name out, and with it any data. */
function onlyDomains({ Destination, Rule }: Sdk, domains: readonly string[]): NetworkPolicy {
  const names = domains.filter((domain) => !domain.startsWith("*."));
  const suffixes = domains.filter((domain) => domain.startsWith("*.")).map((domain) => domain.slice(2));
  // The package's suffix takes in the bare domain, which "*.example.com" does not.
  const bare = suffixes.filter(
    (name) => !names.includes(name) && !suffixes.some((wider) => name.endsWith(`.${wider}`)),
  );
  const rules = [
    ...bare.map((name) => Rule.denyEgress(Destination.domain(name))),
    ...names.map((name) => Rule.allowEgress(Destination.domain(name))),
    ...suffixes.map((suffix) => Rule.allowEgress(Destination.domainSuffix(suffix))),
  ];
  return { defaultEgress: "deny", defaultIngress: "allow", rules };
}
