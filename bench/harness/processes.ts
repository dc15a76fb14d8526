import { readdirSync, readFileSync } from "node:fs";

const read = (path: string): string => {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
};

/** The host's processes that keep the namespaces sandboxes of `home`, or run in them. */
export function sandboxProcesses(home: string): string[] {
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const parents = new Map(pids.map((pid) => [pid, statOf(pid)[1]]));
  const supervisors = new Set(pids.filter((pid) => read(`/proc/${pid}/cmdline`).includes(`${home}/namespaces/`)));
  const belongs = (pid: string | undefined): boolean =>
    pid !== undefined && (supervisors.has(pid) || belongs(parents.get(pid)));
  return pids.filter(belongs);
}

/** The fields of /proc/PID/stat after the command's name. */
function statOf(pid: string): string[] {
  const stat = read(`/proc/${pid}/stat`);
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

const sum = (values: number[]): number => values.reduce((total, value) => total + (value || 0), 0);

/** With that of the children which they have waited for. Linux counts it in hundredths of a second. */
export function cpuMs(pids: readonly string[]): number {
  return 10 * sum(pids.flatMap((pid) => statOf(pid).slice(11, 15).map(Number)));
}

/** Shared pages count in proportion. */
export function memoryBytes(pids: readonly string[]): number {
  return 1024 * sum(pids.map((pid) => Number(/^Pss:\s+(\d+)/m.exec(read(`/proc/${pid}/smaps_rollup`))?.[1])));
}

export function descriptors(pids: readonly string[]): number {
  const count = (pid: string): number => {
    try {
      return readdirSync(`/proc/${pid}/fd`).length;
    } catch {
      return 0;
    }
  };
  return sum(pids.map(count));
}
