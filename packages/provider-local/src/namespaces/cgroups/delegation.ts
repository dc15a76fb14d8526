// Where this user may make cgroups. In cgroup v2 one that holds processes cannot limit its children, so a sandbox's
// cgroup goes beside the caller's and not below it.
import { accessSync, constants, existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin } from "../layout/layout.ts";

export const CGROUP_MOUNT = "/sys/fs/cgroup";

export interface Delegation {
  /** The caller's cgroup. */
  readonly own: string;
  /** Where a sandbox's cgroup goes. */
  readonly parent: string;
  /** The cgroups that a controller is handed down through, from the highest that the user manages to `parent`. */
  readonly chain: readonly string[];
  readonly controllers: readonly string[];
}

/** Why there is none, and what to do about it, in whole sentences. */
interface NoDelegation {
  readonly reason: string;
}

const GET_ONE =
  "Start the program with `systemd-run --user --scope`, or as a service with `Delegate=yes` and `DelegateSubgroup=main`";
const OR_DOCKER = 'Or use the "docker" runtime.';

/** Only reads. */
export function findDelegation(mount: string = CGROUP_MOUNT): Delegation | NoDelegation {
  if (!existsSync(join(mount, "cgroup.controllers"))) {
    const remedy = "Boot with `systemd.unified_cgroup_hierarchy=1`.";
    return { reason: `Limits need cgroup v2, and ${mount} is not that. ${remedy} ${OR_DOCKER}` };
  }
  const own = join(mount, /^0::(.*)$/m.exec(readFileSync("/proc/self/cgroup", "utf8"))?.[1] ?? "").replace(/\/$/, "");
  const parent = own === mount ? own : dirname(own);
  const chain: string[] = [];
  for (let group = parent; isWithin(group, mount) && isManageable(group); group = dirname(group)) chain.unshift(group);
  // In a container, the mount and /proc/self/cgroup may have different roots.
  if (!chain[0] || !wordsIn(own, "cgroup.procs").includes(`${process.pid}`)) {
    return { reason: `Limits need a cgroup, and this user may not make one in ${parent}. ${GET_ONE}. ${OR_DOCKER}` };
  }
  return { own, parent, chain, controllers: wordsIn(chain[0], "cgroup.controllers") };
}

/** Why `cpus` and `memoryMb` cannot be enforced, if they cannot. */
export function whyNoLimits(found: Delegation | NoDelegation = findDelegation()): string | undefined {
  if ("reason" in found) return found.reason;
  const missing = ["cpu", "memory", "pids"].filter((controller) => !found.controllers.includes(controller));
  if (missing.length === 0) return undefined;
  const remedy = "Set `Delegate=cpu memory pids` on the service that it belongs to, such as user@.service.";
  return `Limits need controllers that ${found.chain[0]} was not given: ${missing.join(", ")}. ${remedy} ${OR_DOCKER}`;
}

/** Empty where the cgroup has no such file. */
export function wordsIn(group: string, file: string): string[] {
  const path = join(group, file);
  return (existsSync(path) && readFileSync(path, "utf8").match(/\S+/g)) || [];
}

function isManageable(group: string): boolean {
  try {
    for (const file of [".", "cgroup.procs", "cgroup.subtree_control"]) accessSync(join(group, file), constants.W_OK);
    // The machine's root cgroup has no type, and is the one that may hold processes too.
    return wordsIn(group, "cgroup.type").length === 0 || wordsIn(group, "cgroup.procs").length === 0;
  } catch {
    return false;
  }
}
