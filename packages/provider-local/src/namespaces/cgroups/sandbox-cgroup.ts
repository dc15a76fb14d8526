import { existsSync, mkdirSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SandboxSpec } from "@sandport/core/driver";
import { invalidInput, messageOf, pause, unsupported } from "@sandport/core/internal";
import type { Bind } from "../layout/layout.ts";
import { CGROUP_MOUNT, type Delegation, findDelegation, whyNoLimits, wordsIn } from "./delegation.ts";

const PROCESS_LIMIT = 4096;
const PERIOD_US = 100_000;
/** The kernel takes no quota below a millisecond, and a sandbox's shells need some memory to start in. */
const LEAST = { cpus: 0.01, memoryMb: 16 };
/** Beyond any machine, and within what the kernel can parse. */
const MOST = { cpus: 2 ** 16, memoryMb: 2 ** 32 };
/** The cgroup that has the limits and the processes. scripts/supervisor.sh knows the name too. */
const INNER = "sandbox";
const EMPTY_CHECK_MS = 10;

type Asked = Pick<SandboxSpec, "cpus" | "memoryMb">;
/** Values by the names of their files. */
type Limits = Readonly<Record<string, string>>;

/**
 * Two cgroups, one in the other. The kernel lets nobody take back a controller that the outer one hands on, as systemd
 * otherwise would when none of its own units needs it.
 */
export interface SandboxCgroup {
  /** The outer one. */
  readonly path: string;
  /** Lets runtimes such as Node and Java read the limits, and size themselves. */
  readonly bind: Bind;
  /** Put before a command, it runs that command in the cgroup. */
  readonly enter: readonly string[];
  make(): void;
}

/** Undefined where the sandbox stays in the caller's cgroup. Refuses limits that the host cannot enforce. */
export function planCgroup(id: string, asked: Asked, found = findDelegation()): SandboxCgroup | undefined {
  const wanted = askedLimits(asked);
  const asksForAny = Object.keys(wanted).length > 0;
  const obstacle = asksForAny && whyNoLimits(found);
  if (obstacle) throw unsupported(`local:namespaces cannot enforce cpus or memoryMb here. ${obstacle}`);
  if ("reason" in found || !found.controllers.includes("pids")) return undefined;
  const callers = limitsOf(found.own);
  // Limits that the caller shares with its sandboxes are worth more than one on processes.
  if (!asksForAny && Object.keys(callers).length > 0) return undefined;

  const processes = Math.min(PROCESS_LIMIT, Number(wordsIn(found.own, "pids.max")[0]) || PROCESS_LIMIT);
  const path = join(found.parent, `sandport-${id}`);
  return {
    path,
    bind: { hostPath: join(path, INNER), path: CGROUP_MOUNT, readOnly: true },
    enter: ["sh", "-c", 'echo $$ >"$0" && exec "$@"', join(path, INNER, "cgroup.procs")],
    make() {
      try {
        makeCgroup(found, path, { ...callers, ...wanted, "pids.max": `${processes}` });
      } catch (error) {
        throw unsupported(
          `local:namespaces could not set a sandbox's limits in ${found.parent} (${messageOf(error)}).`,
        );
      }
    },
  };
}

/** For a sandbox whose supervisor was killed. Its processes die with the supervisor, but not at once. */
export async function removeCgroup(path: string, signal: AbortSignal): Promise<void> {
  while (isPopulated(path)) await pause(EMPTY_CHECK_MS, signal);
  for (const group of [join(path, INNER), path]) {
    try {
      rmdirSync(group);
    } catch {
      // It is gone, or this process shares the home but may not touch the cgroup.
    }
  }
}

function isPopulated(path: string): boolean {
  try {
    return wordsIn(path, "cgroup.events").join(" ").includes("populated 1");
  } catch {
    // Another process has just removed it.
    return false;
  }
}

function askedLimits(asked: Asked): Limits {
  const [cpus, memoryMb] = (["cpus", "memoryMb"] as const).map((option) => {
    const value = asked[option];
    if (value && value < LEAST[option]) throw invalidInput(`options.${option} must be at least ${LEAST[option]}.`);
    return value && Math.min(value, MOST[option]);
  });
  return {
    ...(cpus && { "cpu.max": `${Math.round(cpus * PERIOD_US)} ${PERIOD_US}` }),
    ...(memoryMb && { "memory.max": `${memoryMb}M` }),
  };
}

function limitsOf(group: string): Limits {
  const values = ["cpu.max", "memory.max"].map((file) => [file, wordsIn(group, file).join(" ")] as const);
  return Object.fromEntries(values.filter(([, value]) => /^\d/.test(value)));
}

function makeCgroup({ chain }: Delegation, path: string, limits: Limits): void {
  const controllers = Object.keys(limits).map((file) => file.replace(".max", ""));
  const inner = join(path, INNER);
  mkdirSync(inner, { recursive: true });
  for (const group of [...chain, path]) {
    const handedOn = wordsIn(group, "cgroup.subtree_control");
    const missing = controllers.filter((controller) => !handedOn.includes(controller)).map((name) => `+${name}`);
    if (missing.length > 0) writeFileSync(join(group, "cgroup.subtree_control"), missing.join(" "));
  }
  for (const [file, value] of Object.entries(limits)) writeFileSync(join(inner, file), value);
  // A kernel that does not count swap has no such file.
  const swap = join(inner, "memory.swap.max");
  if (limits["memory.max"] && existsSync(swap)) writeFileSync(swap, "0");
}
