import { execFile } from "node:child_process";
import { readFile, readlink } from "node:fs/promises";
import { hostname } from "node:os";
import { promisify } from "node:util";
import * as z from "zod/mini";

export const ownerSchema = z.object({
  pid: z.int().check(z.positive()),
  /** Tells the owner from a later process with its pid. Empty where the system does not say. */
  startTime: z.string(),
  host: z.string(),
  /** On Linux. A pid means nothing in another boot or another pid namespace. */
  boot: z.string(),
  pidNamespace: z.string(),
});
export type Owner = z.infer<typeof ownerSchema>;

export async function currentOwner(): Promise<Owner> {
  const [startTime, boot, pidNamespace] = await Promise.all([
    startTimeOf(process.pid),
    readFile("/proc/sys/kernel/random/boot_id", "utf8").catch(() => ""),
    readlink("/proc/self/ns/pid").catch(() => ""),
  ]);
  return { pid: process.pid, startTime: startTime ?? "", host: hostname(), boot: boot.trim(), pidNamespace };
}

/** True only on proof: an owner that `self` cannot see, in a folder that machines share, may well be alive. */
export async function hasDied(owner: Owner, self: Owner): Promise<boolean> {
  const sameBoot = owner.boot === self.boot;
  // A Mac's name changes with its network, and it has no boot id: there the pid and start time must do.
  if (!sameBoot) return owner.host === self.host && owner.boot !== "" && self.boot !== "";
  if (owner.pidNamespace !== self.pidNamespace) return false;
  const startTime = await startTimeOf(owner.pid);
  return startTime === undefined || (startTime !== "" && owner.startTime !== "" && startTime !== owner.startTime);
}

/** Undefined when there is no such process, or only its zombie. */
async function startTimeOf(pid: number): Promise<string | undefined> {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ESRCH") return undefined;
  }
  const [state, startTime = ""] = await (process.platform === "linux" ? fromProc(pid) : fromPs(pid)).catch(() => []);
  return state?.startsWith("Z") ? undefined : startTime;
}

async function fromProc(pid: number): Promise<(string | undefined)[]> {
  const stat = await readFile(`/proc/${pid}/stat`, "utf8");
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return [fields[0], fields[19]];
}

async function fromPs(pid: number): Promise<(string | undefined)[]> {
  const options = { env: { LC_ALL: "C", TZ: "UTC" } };
  const { stdout } = await promisify(execFile)("/bin/ps", ["-o", "state=,lstart=", "-p", String(pid)], options);
  const [state, ...date] = stdout.trim().split(/\s+/);
  return [state, date.join(" ")];
}
