import type { SandboxAddress } from "../formats/ref.ts";
import { reuseName } from "../formats/reuse-name.ts";
import type { Backend } from "./backend.ts";
import type { CreatePlan } from "./create-plan.ts";
import { getOrCreateByName } from "./get-or-create.ts";
import { awaitWorkload, readyConditions } from "./workload.ts";

/** The machine has to opt in as well as the code, so that CI never keeps a sandbox by accident. */
export function reuseEnabled(): boolean {
  return ["1", "true"].includes(process.env.SANDPORT_REUSE ?? "");
}

/** A reused sandbox is meant to outlive this process, so it has no owner. */
export async function reuseSandbox(backend: Backend, plan: CreatePlan): Promise<SandboxAddress> {
  const unowned = { ...plan, machine: { ...plan.machine, endWithProcess: false } };
  const name = reuseName({ ...plan, ...plan.machine, image: plan.machine.image ?? backend.driver.defaultImage });
  const { found, created } = await getOrCreateByName(backend, name, unowned);
  if (!created) await awaitWorkload(backend, found, readyConditions(plan), plan.signal);
  return found;
}
