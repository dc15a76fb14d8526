import type { WaitCondition } from "../api/job.ts";
import { invalidInput } from "../api/parse-input.ts";
import { createCommands, startWorkload } from "../commands/commands.ts";
import type { SandboxAddress } from "../formats/ref.ts";
import type { Workload } from "../formats/workload-note.ts";
import type { Backend } from "./backend.ts";
import { commandHost } from "./command-host.ts";
import { connectionTo } from "./connections.ts";
import type { CreatePlan } from "./create-plan.ts";

/** With no `waitFor`, a workload is ready when its declared ports listen. */
export function readyConditions({ workload, machine }: CreatePlan): WaitCondition[] {
  if (!workload) return [];
  return workload.waitFor ? [workload.waitFor] : machine.ports.map((port) => ({ port }));
}

export async function resolveWorkload(backend: Backend, id: string, plan: CreatePlan): Promise<Workload | undefined> {
  if (!plan.workload) return undefined;
  const call = { operation: "entrypoint", sandboxId: id, signal: plan.signal };
  const command =
    plan.workload.command ?? (await backend.read(call, async (deadline) => backend.driver.entrypoint?.(id, deadline)));
  if (!command?.length) throw invalidInput("options.workload needs a command, since the image has no entrypoint.");
  return { command, conditions: readyConditions(plan) };
}

export async function launchWorkload(
  backend: Backend,
  address: SandboxAddress,
  workload: Workload,
  signal: AbortSignal | undefined,
): Promise<void> {
  const connection = connectionTo(backend, address.id);
  await startWorkload(commandHost(backend, address.id, connection.guest(address.generation)), workload.command, signal);
  await awaitWorkload(backend, address, workload.conditions, signal);
}

export async function awaitWorkload(
  backend: Backend,
  { id, generation }: SandboxAddress,
  conditions: readonly WaitCondition[],
  signal: AbortSignal | undefined,
): Promise<void> {
  const job = createCommands(commandHost(backend, id, connectionTo(backend, id).guest(generation))).job("workload");
  for (const condition of conditions) await job.waitFor(condition, { signal });
}
