import { createHash } from "node:crypto";
import type { Backend } from "../provider/backend.ts";
import type { SandboxAddress } from "../sandbox/ref.ts";
import type { CreatePlan } from "./create-plan.ts";
import { getOrCreateByName } from "./get-or-create.ts";
import { awaitWorkload, readyConditions } from "./workload.ts";

const sha256 = (content: string | Uint8Array): string => createHash("sha256").update(content).digest("hex");
const sortedEntries = <T>(record: Readonly<Record<string, T>>): [string, T][] =>
  Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));

/** The machine has to opt in as well as the code, so that CI never keeps a sandbox by accident. */
export function reuseEnabled(): boolean {
  return ["1", "true"].includes(process.env.SANDPORT_REUSE ?? "");
}

/** A stored format: the order and the spelling of these fields decide whether a later release finds the sandbox. */
export function reuseName({ machine, env, files, workload }: CreatePlan): string {
  const identity = {
    image: machine.image ?? null,
    env: Object.fromEntries(sortedEntries(env)),
    command: workload ? (workload.command ?? []) : null,
    exposedPorts: machine.ports,
    memoryLimitMb: machine.memoryMb ?? null,
    copies: sortedEntries(files).map(([path, content]) => [path, sha256(content)]),
    cpus: machine.cpus,
    egress: machine.egress,
    mounts: machine.mounts.length > 0 ? machine.mounts : undefined,
  };
  return `reuse-${sha256(JSON.stringify(identity)).slice(0, 12)}`;
}

/** A reused sandbox is meant to outlive this process, so it has no owner. */
export async function reuseSandbox(backend: Backend, plan: CreatePlan): Promise<SandboxAddress> {
  const unowned = { ...plan, machine: { ...plan.machine, endWithProcess: false } };
  const { found, created } = await getOrCreateByName(backend, reuseName(plan), unowned);
  if (!created) await awaitWorkload(backend, found, readyConditions(plan), plan.signal);
  return found;
}
