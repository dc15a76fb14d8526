import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { SANDBOX_UID } from "../layout/layout.ts";
import { whyNoFilter, writeFilter } from "../seccomp/filter.ts";
import { DEVICES, writeDeviceFiles } from "./devices.ts";
import { helperEnv } from "./host-programs.ts";
import { KEY_LIST, kernelFiles } from "./kernel-files.ts";
import type { Confinement, Launch, Launcher } from "./launcher.ts";
import { MountTable } from "./mount-table.ts";

export async function bubblewrap(program: string): Promise<Launcher> {
  const { stdout: help } = await promisify(execFile)(program, ["--help"], { env: helperEnv() });
  // Since version 0.8.
  const lockDown = help.includes("--disable-userns") ? ["--disable-userns"] : [];
  const unfiltered = whyNoFilter();
  const start = [program, ...lockDown, ...(unfiltered ? [] : ["--seccomp", "9"])];
  return { name: "bubblewrap", unfiltered, plan: (confinement) => plan(start, confinement) };
}

function plan(program: readonly string[], { layout, scratch, env, command, ignoresModes }: Confinement): Launch {
  const root = join(scratch, "root");
  const blank = join(scratch, "blank");
  const filter = join(scratch, "seccomp");
  const asRoot = process.getuid?.() === 0;
  const argv = [
    ...["sh", "-c", 'exec "$@" 9<"$0"', filter, ...program],
    ...["--unshare-all", "--unshare-user", "--as-pid-1", "--die-with-parent", "--new-session"],
    ...["--uid", `${SANDBOX_UID}`, "--gid", `${SANDBOX_UID}`, "--hostname", "sandbox", "--cap-drop", "ALL"],
    ...(ignoresModes ? ["--cap-add", "CAP_DAC_OVERRIDE"] : []),
    ...["--ro-bind", root, "/", "--proc", "/proc", "--dev", "/dev"],
    // These come from the host's /proc, where they read the same, but for the locks of the host's processes.
    ...kernelFiles().flatMap((path) => ["--ro-bind", ["/proc/locks", KEY_LIST].includes(path) ? blank : path, path]),
    ...(asRoot ? DEVICES.flatMap((device) => ["--dev-bind", join(root, device), device]) : []),
    ...layout.binds.flatMap(({ hostPath, path, readOnly }) => [readOnly ? "--ro-bind" : "--bind", hostPath, path]),
    ...Object.entries(env).flatMap(([name, value]) => ["--setenv", name, value]),
    ...["--chdir", "/", "--", ...command],
  ];
  const writeFiles = (): void => {
    writeFileSync(blank, "");
    writeFilter(filter);
  };
  if (!asRoot) return { argv, prepare: writeFiles };

  // Root owns the host's devices, and bubblewrap cannot make one read-only, so it is handed ones that already are.
  const fstab = join(scratch, "fstab");
  const mountFirst = ["sh", "-c", 'mount --no-mtab --all --fstab "$0" && exec "$@"', fstab];
  return {
    argv: ["unshare", "--map-root-user", "--mount", ...mountFirst, ...argv],
    prepare() {
      writeFiles();
      writeDeviceFiles(root);
      const table = new MountTable(root);
      table.bindDevices();
      table.write(fstab);
    },
  };
}
