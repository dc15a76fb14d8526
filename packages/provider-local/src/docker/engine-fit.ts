import type { SandboxSpec } from "@sandport/core/driver";
import { invalidInput, unsupported } from "@sandport/core/internal";
import * as z from "zod/mini";
import type { DockerRuntime } from "./containers.ts";
import { describeAddress, isRemote } from "./engine/address.ts";
import type { Engine } from "./engine/engine.ts";
import { unavailable } from "./engine/errors.ts";

const engineInfo = z.object({
  Runtimes: z.nullish(z.record(z.string(), z.unknown())),
  NCPU: z.number(),
  MemoryLimit: z.optional(z.boolean()),
  CpuCfsQuota: z.optional(z.boolean()),
});

/** Refuses what this engine would drop without a word, or refuse without a remedy. */
export async function checkEngineFits(
  engine: Engine,
  runtime: DockerRuntime,
  { cpus, memoryMb, mounts, ports }: Pick<SandboxSpec, "cpus" | "memoryMb" | "mounts" | "ports">,
  signal: AbortSignal,
): Promise<void> {
  const address = await engine.address();
  const subject = `The Docker engine at ${describeAddress(address)}`;
  if (isRemote(address) && mounts.length + ports.length > 0) {
    throw unsupported(
      `${subject} is on another machine, so mounts and ports would be that machine's. ` +
        "Use a local engine, or `files.upload` in place of a mount.",
    );
  }
  if (runtime === "docker" && cpus === undefined && memoryMb === undefined) return;

  const info = (await engine.call({ operation: "info", method: "GET", path: "/info" }, signal)).json(engineInfo);
  if (runtime === "gvisor" && !info.Runtimes?.runsc) {
    throw unavailable(
      `${subject} has no runsc runtime, which local:gvisor needs. ` +
        "Install gVisor, run `sudo runsc install` and restart Docker.",
    );
  }
  const unenforced = (cpus && !info.CpuCfsQuota && "cpus") || (memoryMb && !info.MemoryLimit && "memoryMb");
  if (unenforced) {
    throw unsupported(
      `${subject} cannot enforce ${unenforced}. Leave it out, or delegate that cgroup controller to the engine.`,
    );
  }
  if (cpus && cpus > info.NCPU) throw invalidInput(`options.cpus must be at most ${info.NCPU}, all that Docker has.`);
}
