import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { helperEnv } from "./host-programs.ts";

const O_CLOEXEC = 0o2000000;
let inherited: number[] | undefined;

/**
 * Starts a program with none of the caller's variables and open files. A descriptor that this process was itself
 * handed would pass all the way into a sandbox. Node cannot close one for a child, so an idle pipe takes its place.
 */
export function spawnSealed(argv: readonly string[], options: { detached: boolean }): ChildProcessWithoutNullStreams {
  inherited ??= readdirSync("/proc/self/fd").map(Number).filter(survivesExec);
  const replaced = new Set([0, 1, 2, ...inherited]);
  const stdio = Array.from({ length: Math.max(...replaced) + 1 }, (_, fd) => (replaced.has(fd) ? "pipe" : "ignore"));
  const [program = "", ...args] = argv;
  return spawn(program, args, { ...options, stdio, env: helperEnv(), cwd: "/" }) as ChildProcessWithoutNullStreams;
}

function survivesExec(fd: number): boolean {
  try {
    const flags = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${fd}`, "utf8"))?.[1] ?? "0";
    return (Number.parseInt(flags, 8) & O_CLOEXEC) === 0;
  } catch {
    // It was closed meanwhile, like the one that listed the folder.
    return false;
  }
}
