import { readdir, readFile } from "node:fs/promises";
import { expect } from "vitest";

/** The pid of the watchdog or the timer that a live process has started. */
export async function backgroundOf(pid: number, role: "sandport-watchdog" | "sandport-timer"): Promise<number> {
  const read = (path: string): Promise<string> => readFile(`/proc/${path}`, "utf8").catch(() => "");
  for (const candidate of (await readdir("/proc")).filter((name) => /^\d+$/.test(name))) {
    if (!(await read(`${candidate}/cmdline`)).split("\0").includes(role)) continue;
    if ((await read(`${candidate}/status`)).includes(`\nPPid:\t${pid}\n`)) return Number(candidate);
  }
  return expect.fail(`Process ${pid} has no ${role}.`);
}

/** A process that nobody has reaped yet has no command line. */
export async function hasExited(pid: number): Promise<boolean> {
  return (await readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "")) === "";
}
