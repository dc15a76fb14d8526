import type { SandboxSpec } from "@sandport/core/driver";
import type { MountBuilder, NetworkBuilder, NetworkPolicy } from "microsandbox";
import type { Labels } from "../images/labels.ts";
import type { Builder, Sdk } from "./sdk.ts";

export interface MachinePlan {
  readonly name: string;
  readonly root: { readonly image: string } | { readonly snapshot: string };
  readonly labels: Labels;
  /** The host's port for each of the guest's. */
  readonly hostPorts: Readonly<Record<string, number>>;
}

/** A quarter of it is /tmp, where the guest keeps up to 256 MiB of a job's output. */
const DEFAULT_MEMORY_MB = 2048;

export function configure(sdk: Sdk, spec: SandboxSpec, { name, root, labels, hostPorts }: MachinePlan): Builder {
  const builder = sdk.Sandbox.builder(name);
  if ("image" in root) builder.image(root.image);
  else builder.fromSnapshot(root.snapshot);
  // Not ephemeral: the stop that a snapshot needs would remove the machine.
  builder
    .detached(true)
    .labels(labels)
    .maxDuration(Math.ceil(spec.ttlMs / 1000));
  if (spec.cpus) builder.cpus(spec.cpus);
  builder.memory(Math.ceil(spec.memoryMb ?? DEFAULT_MEMORY_MB));

  const policy = networkPolicy(sdk, spec);
  if (policy) builder.network((network: InstanceType<typeof NetworkBuilder>) => network.policy(policy));
  else builder.disableNetwork();
  // After `network`, which would drop them.
  for (const [guestPort, hostPort] of Object.entries(hostPorts)) builder.portBind("127.0.0.1", hostPort, +guestPort);

  for (const { hostPath, path, readOnly } of spec.mounts) {
    builder.volume(path, (mount: InstanceType<typeof MountBuilder>) =>
      readOnly ? mount.bind(hostPath).readonly() : mount.bind(hostPath),
    );
  }
  return builder;
}

/** Undefined for no network at all. */
function networkPolicy(sdk: Sdk, { egress = "deny", ports }: SandboxSpec): NetworkPolicy | undefined {
  const { Destination, Rule } = sdk;
  // Not `allowAll`, which would open the host's own services and the cloud's metadata address too.
  if (egress === "allow") return sdk.NetworkPolicy.fromProfiles(["public", "private"]);
  const domains = egress === "deny" ? [] : egress.domains;
  if (domains.length + ports.length === 0) return undefined;
  const rules = domains.map((domain) =>
    Rule.allowEgress(domain.startsWith("*.") ? Destination.domainSuffix(domain.slice(2)) : Destination.domain(domain)),
  );
  // No rule for DNS as such: it would let any name out, and with it any data.
  return { defaultEgress: "deny", defaultIngress: "allow", rules };
}
