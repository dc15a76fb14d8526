import { ApiError } from "../api/api-error.ts";
import type { Call, Endpoint } from "../api/call.ts";
import type { Cloud, Operation, Sandbox } from "../cloud.ts";
import { findSandbox, giveMachine, SANDBOX_PATH, SANDBOX_TYPE } from "./sandboxes.ts";

export function pauseEndpoints(cloud: Cloud): Endpoint[] {
  const endpoint = (operation: string, from: string, move: typeof pause): Endpoint => ({
    operation,
    method: "post",
    path: `${SANDBOX_PATH}:${operation}`,
    quota: "sandboxWritesPerMinute",
    handle({ name }: Call) {
      const sandbox = findSandbox(cloud, name);
      const { state } = sandbox.resource;
      if (state !== from) throw new ApiError("FAILED_PRECONDITION", `The sandbox is in ${state}.`);
      return move(cloud, sandbox);
    },
  });
  return [endpoint("pause", "STATE_RUNNING", pause), endpoint("resume", "STATE_PAUSED", resume)];
}

/** Processes that are kept are not frozen: they run on where no call can reach them. */
function pause(cloud: Cloud, sandbox: Sandbox): Operation {
  return pass(cloud, sandbox, "STATE_PAUSING", "STATE_PAUSED", async () => {
    const { pauseKeeps } = cloud.switches;
    if (pauseKeeps === "processes" || !sandbox.machine) return;
    const disk = pauseKeeps === "disk" ? await cloud.takeBackingSnapshot(sandbox.machine) : undefined;
    await giveMachine(cloud, sandbox, disk);
  });
}

export function resume(cloud: Cloud, sandbox: Sandbox): Operation {
  sandbox.refusalsLeft = cloud.switches.refusedProbes;
  return pass(cloud, sandbox, "STATE_RESUMING", "STATE_RUNNING");
}

function pass(cloud: Cloud, { resource }: Sandbox, through: string, to: string, work?: () => Promise<void>): Operation {
  const from = resource.state;
  // A delete may overtake it.
  const arrive = (state: string | undefined): void => {
    if (resource.state === through) resource.state = state;
  };
  resource.state = through;
  return cloud.operate(resource.name, SANDBOX_TYPE, async () => {
    await Promise.all([work?.(), cloud.after(cloud.switches.pauseMs)]).catch((error: unknown) => {
      arrive(from);
      throw error;
    });
    arrive(to);
    return undefined;
  });
}
