import type { Driver } from "@sandport/core/driver";
import { Containers } from "../docker/containers.ts";
import { Engine } from "../docker/engine/engine.ts";
import { findSandboxes, lookUp } from "../docker/look-up.ts";
import { removeSandbox } from "../docker/removal.ts";
import { timeUntilIdle } from "../microsandbox/idleness.ts";
import { Machines } from "../microsandbox/machines.ts";
import { loadSdk } from "../microsandbox/sdk.ts";
import { endSandbox, findSandboxes as findInHome, lookUp as lookUpInHome } from "../namespaces/state/sandboxes.ts";
import { StateFolder } from "../namespaces/state/state-folder.ts";
import type { Placement } from "../ownership/placement.ts";

/** As much of a driver as a background process needs. Looking at a sandbox that is overdue removes it. */
export interface Sandboxes extends Pick<Driver, "get" | "find" | "delete"> {
  /** In milliseconds, for a sandbox that cannot end itself when it is idle. */
  timeUntilIdle?(id: string): Promise<number>;
}

/** Not the whole driver, which would bring the gateway's program into this one. */
export function namespacesIn(home: string): Sandboxes {
  const state = new StateFolder(home);
  return {
    get: (id, signal) => lookUpInHome(state, id, signal),
    find: (query, signal) => findInHome(state, query, signal),
    delete: (id, signal) => endSandbox(state, id, signal),
  };
}

export function sandboxesAt(placement: Exclude<Placement, { runtime: "namespaces" }>): Sandboxes {
  if (placement.runtime === "microsandbox") {
    // It may have been relative to the folder of the process that started this one.
    process.env.MSB_HOME = placement.store;
    const machines = new Machines(() => loadSdk(placement.moduleUrl), placement.store);
    return {
      get: async (id) => (await machines.get(id))?.record,
      find: () => machines.list(),
      delete: (id) => machines.remove(id),
      async timeUntilIdle(id) {
        const machine = await machines.get(id);
        return machine ? timeUntilIdle(machine) : 0;
      },
    };
  }
  const containers = new Containers(new Engine(async () => placement.engine), placement.runtime);
  return {
    get: (id, signal) => lookUp(containers, id, signal),
    find: (_, signal) => findSandboxes(containers, {}, signal),
    delete: (id, signal) => removeSandbox(containers, id, signal),
  };
}
