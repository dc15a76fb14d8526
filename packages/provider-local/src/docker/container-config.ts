import type { SandboxSpec } from "@sandport/core/driver";
import keeper from "../generated/docker-keeper.ts";
import type { Labels } from "../images/labels.ts";
import type { DockerRuntime } from "./containers.ts";

/** What package managers, `su` and servers' entrypoints need. Docker's default adds raw sockets, mknod and chroot. */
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
const PROCESS_LIMIT = 4096;

/** The body of a create request. */
export function containerConfig(spec: SandboxSpec, runtime: DockerRuntime, image: string, labels: Labels): object {
  const memoryBytes = spec.memoryMb && Math.ceil(spec.memoryMb * 1024 * 1024);
  const byPort = <T>(value: T): Record<string, T> =>
    Object.fromEntries(spec.ports.map((port) => [`${port}/tcp`, value]));
  return {
    Image: image,
    Entrypoint: ["/bin/sh", "-c", keeper, "sandport"],
    Cmd: [String(Math.ceil(spec.ttlMs / 1000))],
    Healthcheck: { Test: ["NONE"] },
    // Harmless, so that the engine's stop is only a timer: see lifetime.ts.
    StopSignal: "SIGCONT",
    StopTimeout: 0,
    ExposedPorts: byPort({}),
    Labels: labels,
    HostConfig: {
      Runtime: runtime === "gvisor" ? "runsc" : undefined,
      AutoRemove: true,
      Init: false,
      LogConfig: { Type: "none" },
      CapDrop: ["ALL"],
      CapAdd: CAPABILITIES,
      SecurityOpt: ["no-new-privileges"],
      PidsLimit: PROCESS_LIMIT,
      NanoCpus: spec.cpus && Math.ceil(spec.cpus * 1e9),
      Memory: memoryBytes,
      MemorySwap: memoryBytes,
      NetworkMode: spec.egress === "allow" ? "bridge" : "none",
      PortBindings: byPort([{ HostIp: "127.0.0.1", HostPort: "" }]),
      Mounts: spec.mounts.map(({ hostPath, path, readOnly }) => ({
        Type: "bind",
        Source: hostPath,
        Target: path,
        ReadOnly: readOnly,
      })),
    },
  };
}
