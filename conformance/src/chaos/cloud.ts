import { chmod, mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { SandboxProvider } from "@sandport/core";
import { controlsOf, type EmulatorControls as Faults } from "@sandport/emulators/internal";
import { local } from "@sandport/provider-local";
import { bundle } from "../runner/bundle.ts";
import type { Backend, EmulatorControls } from "../suite/backend.ts";
import { openEmulated as openAws } from "../targets/aws/backend.ts";
import { openEmulated as openGcp } from "../targets/gcp/backend.ts";

/** The cloud runtimes that promise recovery. */
const RUNTIMES = {
  "gcp:shell": (backing: SandboxProvider) => openGcp("shell", backing),
  "gcp:agent": (backing: SandboxProvider) => openGcp("agent", backing),
  "aws:code-interpreter": (backing: SandboxProvider) => openAws("code-interpreter", {}, backing),
  "aws:agent-runtime": (backing: SandboxProvider) => openAws("agent-runtime", {}, backing),
};
export type Runtime = keyof typeof RUNTIMES;
export const runtimes = Object.keys(RUNTIMES) as Runtime[];

/** Commands append their names here. It is a host folder, so the count outlives a machine that is replaced. */
export const WITNESS = "/witness/runs";

export interface Cloud extends AsyncDisposable {
  readonly backend: Backend;
  readonly emulator: EmulatorControls;
  readonly faults: Faults;
  /** How often each command ran, by its own account. */
  executions(): Promise<Map<string, number>>;
}

export async function openCloud(runtime: Runtime): Promise<Cloud> {
  const folder = await mkdtemp(join(tmpdir(), "sandport-chaos-"));
  const witness = join(folder, "witness");
  await mkdir(witness);
  await Promise.all([chmod(folder, 0o755), chmod(witness, 0o777)]);
  const machines = local({ home: join(folder, "home") });
  const mounts = [{ hostPath: witness, path: "/witness", readOnly: false }];
  const backing: typeof machines = { ...machines, create: (options) => machines.create({ ...options, mounts }) };
  const backend = await RUNTIMES[runtime](backing);
  return {
    backend: { ...backend, child: { ...backend.child, module: await bundle(backend.child.module) } },
    emulator: backend.emulator,
    faults: controlsOf(backend.emulator),
    async executions() {
      const counts = new Map<string, number>();
      const names = (await readFile(join(witness, "runs"), "utf8")).split("\n").slice(0, -1);
      for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
      return counts;
    },
    async [Symbol.asyncDispose]() {
      await backend.close?.();
      await machines.close();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
