import type { SandboxSpec } from "@sandport/core/driver";
import { invalidInput, unsupported } from "@sandport/core/internal";
import * as z from "zod/mini";
import type { DockerRuntime } from "./containers.ts";
import { describeAddress, isRemote } from "./engine/address.ts";
import type { Engine } from "./engine/engine.ts";
import { unavailable } from "./engine/errors.ts";
import { unenforced } from "./limits.ts";

type Needs = Pick<SandboxSpec, "cpus" | "memoryMb" | "mounts" | "ports"> &
  Partial<Pick<SandboxSpec, "egress" | "secrets">>;

const engineInfo = z.object({
  Runtimes: z.nullish(z.record(z.string(), z.object({ runtimeArgs: z.nullish(z.array(z.string())) }))),
  DefaultRuntime: z.optional(z.string()),
  NCPU: z.number(),
  MemoryLimit: z.optional(z.boolean()),
  CpuCfsQuota: z.optional(z.boolean()),
  CgroupVersion: z.optional(z.string()),
  Rootless: z.optional(z.boolean()),
});
type EngineInfo = z.infer<typeof engineInfo> & { readonly podman: boolean };

/** Refuses what this engine would drop without a word, or refuse without a remedy, before anything is made. */
export async function checkEngineFits(
  engine: Engine,
  runtime: DockerRuntime,
  needs: Needs,
  signal: AbortSignal,
): Promise<void> {
  const address = await engine.address();
  const subject = `The Docker engine at ${describeAddress(address)}`;
  if (isRemote(address) && needs.mounts.length + needs.ports.length > 0) {
    throw unsupported(
      `${subject} is on another machine, so mounts and ports would be that machine's. ` +
        "Use a local engine, or `files.upload` in place of a mount.",
    );
  }
  if (isRemote(address) && (typeof needs.egress === "object" || needs.secrets)) {
    throw unsupported(
      `${subject} is on another machine, where no gateway can be kept for a list of domains or for secrets. ` +
        'Use a local engine, or egress: "allow" or "deny" and no secrets.',
    );
  }
  if (runtime === "docker" && needs.cpus === undefined && needs.memoryMb === undefined) return;

  const reply = await engine.call({ operation: "info", method: "GET", path: "/info" }, signal);
  const info = { ...reply.json(engineInfo), podman: (await engine.kind(signal)).podman };
  if (runtime === "gvisor") checkGvisor(subject, info);
  checkLimits(subject, info, runtime, needs);
}

function checkGvisor(subject: string, { podman, DefaultRuntime, Runtimes }: EngineInfo): void {
  // Podman lists runsc whether it is installed or not.
  if (podman && !DefaultRuntime?.endsWith("runsc")) {
    throw unavailable(
      `${subject} is Podman, which ignores a request for runsc and would run local:gvisor without gVisor. ` +
        'Set runtime = "runsc" in its containers.conf, or use Docker.',
    );
  }
  if (!podman && !Runtimes?.runsc) {
    throw unavailable(
      `${subject} has no runsc runtime, which local:gvisor needs. ` +
        "Install gVisor, run `sudo runsc install` and restart Docker.",
    );
  }
}

function checkLimits(subject: string, info: EngineInfo, runtime: DockerRuntime, { cpus, memoryMb }: Needs): void {
  if (cpus && cpus > info.NCPU) throw invalidInput(`options.cpus must be at most ${info.NCPU}, all that Docker has.`);
  const asked = (cpus && "cpus") || (memoryMb && "memoryMb");
  if (!asked) return;
  // The flags below then describe the kernel, not what this user may do.
  if (info.Rootless && info.CgroupVersion === "1") {
    throw unenforced(`${subject} is rootless on cgroup v1, so it`, asked, "boot its machine with cgroup v2");
  }
  const flags = runtime === "gvisor" ? info.Runtimes?.runsc?.runtimeArgs : undefined;
  if (flags?.some((flag) => /^--?ignore-cgroups(=true)?$/.test(flag))) {
    throw unenforced(subject, asked, "take --ignore-cgroups from its runsc runtime");
  }
  // Podman looks for cgroup v1's files, so on v2 it denies a quota that it does apply.
  const hasQuota = info.CpuCfsQuota || (info.podman && info.CgroupVersion === "2");
  if (cpus && !hasQuota) throw unenforced(subject, "cpus");
  if (memoryMb && !info.MemoryLimit) throw unenforced(subject, "memoryMb");
}
