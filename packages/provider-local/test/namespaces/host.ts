import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** The host's view of every live process that belongs to a sandbox: its supervisor's, and those inside it. */
export function processesOf(id: string): { pid: number; parent: number; command: string }[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const command = readFileSync(`/proc/${pid}/cmdline`, "utf8");
        const traces = [command, readlinkSync(`/proc/${pid}/cwd`), readFileSync(`/proc/${pid}/mountinfo`, "utf8")];
        const parent = Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
        return traces.some((trace) => trace.includes(id)) ? [{ pid: Number(pid), parent, command }] : [];
      } catch {
        return [];
      }
    });
}
