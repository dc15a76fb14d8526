import { realpathSync } from "node:fs";
import type { SandboxSpec } from "@sandport/core/driver";
import type { MountBuilder } from "microsandbox";
import type { Labels } from "../images/labels.ts";
import { configureNetwork } from "./network.ts";
import type { Builder, Sdk } from "./sdk.ts";

export interface MachinePlan {
  readonly name: string;
  readonly root: { readonly image: string } | { readonly snapshot: string };
  readonly labels: Labels;
  /** The host's port for each of the guest's. */
  readonly hostPorts: Readonly<Record<string, number>>;
}

/** The package's 512 would leave 128 MiB for /tmp, which is in memory. */
const DEFAULT_MEMORY_MB = 2048;

export function configure(sdk: Sdk, spec: SandboxSpec, { name, root, labels, hostPorts }: MachinePlan): Builder {
  const builder = sdk.Sandbox.builder(name);
  if ("image" in root) builder.image(root.image);
  else builder.fromSnapshot(root.snapshot);
  // Not ephemeral: the stop that a snapshot needs would remove the machine. Its own timer cannot be moved, so it is
  // set to the ceiling.
  builder
    .detached(true)
    .labels(labels)
    .maxDuration(Math.ceil((spec.maxTtlMs ?? spec.ttlMs) / 1000));
  if (spec.cpus) builder.cpus(spec.cpus);
  builder.memory(Math.ceil(spec.memoryMb ?? DEFAULT_MEMORY_MB));

  configureNetwork(sdk, builder, spec);
  // After the network, which would drop them.
  for (const [guestPort, hostPort] of Object.entries(hostPorts)) builder.portBind("127.0.0.1", hostPort, +guestPort);

  for (const { hostPath, path, readOnly } of spec.mounts) {
    // A symlink anywhere in the path fails the boot. Without "mirror", all that the guest writes is 0600 on the host.
    builder.volume(path, (mount: InstanceType<typeof MountBuilder>) => {
      mount.bind(realpathSync(hostPath));
      return readOnly ? mount.readonly() : mount.hostPermissions("mirror");
    });
  }
  return builder;
}
