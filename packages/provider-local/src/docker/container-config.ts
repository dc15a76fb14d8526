import type { SandboxSpec } from "@sandport/core/driver";
import type { Labels } from "../images/labels.ts";
import type { DockerRuntime } from "./containers.ts";
import { firstProcess } from "./first-process.ts";
import { limitsLabel, PROCESS_LIMIT } from "./limits.ts";
import { mountsConfig } from "./mounts.ts";
import { hostnameOf, isOnBridge } from "./network.ts";

/** What package managers, `su` and servers' entrypoints need. */
const CAPABILITIES = [
  "CHOWN",
  "DAC_OVERRIDE",
  "FOWNER",
  "FSETID",
  "KILL",
  "NET_BIND_SERVICE",
  "SETGID",
  "SETPCAP",
  "SETUID",
];
/** What else the engines give by default. */
const OTHER_DEFAULT_CAPABILITIES = ["AUDIT_WRITE", "MKNOD", "NET_RAW", "SETFCAP", "SYS_CHROOT"];
const MIB = 1024 * 1024;

/** Browsers crash in Docker's 64 MiB. It costs only what is used, but a full one must leave memory to empty it with. */
function sharedMemoryBytes(memoryMb: number | undefined): number {
  return (memoryMb === undefined ? 2048 : Math.max(Math.floor(memoryMb / 2), 64)) * MIB;
}

/** The body of a create request. */
export function containerConfig(
  spec: SandboxSpec,
  { runtime, podman, image, labels }: { runtime: DockerRuntime; podman: boolean; image: string; labels: Labels },
): object {
  const memoryBytes = spec.memoryMb && Math.ceil(spec.memoryMb * MIB);
  const networked = isOnBridge(spec);
  const hostname = hostnameOf(spec);
  const byPort = <T>(value: T): Record<string, T> =>
    Object.fromEntries((networked ? spec.ports : []).map((port) => [`${port}/tcp`, value]));
  return {
    Image: image,
    Hostname: hostname,
    ...firstProcess(runtime, spec),
    Healthcheck: { Test: ["NONE"] },
    // Harmless, so that the engine's stop is only a timer: see engine-timer.ts.
    StopSignal: "SIGCONT",
    StopTimeout: 0,
    ExposedPorts: byPort({}),
    Labels: { ...labels, ...limitsLabel(spec) },
    HostConfig: {
      Runtime: runtime === "gvisor" ? "runsc" : undefined,
      AutoRemove: true,
      Init: false,
      LogConfig: { Type: "none" },
      // Podman hands added capabilities to any user, which would make the image's USER as good as root.
      ...(podman ? { CapDrop: OTHER_DEFAULT_CAPABILITIES } : { CapDrop: ["ALL"], CapAdd: CAPABILITIES }),
      SecurityOpt: ["no-new-privileges"],
      PidsLimit: PROCESS_LIMIT,
      NanoCpus: spec.cpus && Math.ceil(spec.cpus * 1e9),
      Memory: memoryBytes,
      MemorySwap: memoryBytes,
      ShmSize: sharedMemoryBytes(spec.memoryMb),
      NetworkMode: networked ? "bridge" : "none",
      // Docker gives the hostname an address only on a network.
      ExtraHosts: networked ? [] : [`${hostname}:127.0.0.1`],
      PortBindings: byPort([{ HostIp: "127.0.0.1", HostPort: "" }]),
      ...mountsConfig(spec.mounts, podman),
    },
  };
}
