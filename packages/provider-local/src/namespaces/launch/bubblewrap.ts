import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { SANDBOX_UID } from "../layout/layout.ts";
import { helperEnv } from "./host-programs.ts";
import type { Confinement, Launch, Launcher } from "./launcher.ts";
import { DEVICES, MountTable } from "./mount-table.ts";

export async function bubblewrap(program: string): Promise<Launcher> {
  const { stdout: help } = await promisify(execFile)(program, ["--help"], { env: helperEnv() });
  // Since version 0.8.
  const lockDown = help.includes("--disable-userns") ? ["--disable-userns"] : [];
  return { name: "bubblewrap", plan: (confinement) => plan([program, ...lockDown], confinement) };
}

function plan(program: readonly string[], { layout, scratch, env, command, ignoresModes }: Confinement): Launch {
  const root = join(scratch, "root");
  const asRoot = process.getuid?.() === 0;
  const argv = [
    ...program,
    ...["--unshare-all", "--unshare-user", "--as-pid-1", "--die-with-parent", "--new-session"],
    ...["--uid", `${SANDBOX_UID}`, "--gid", `${SANDBOX_UID}`, "--hostname", "sandbox", "--cap-drop", "ALL"],
    ...(ignoresModes ? ["--cap-add", "CAP_DAC_OVERRIDE"] : []),
    ...["--ro-bind", root, "/", "--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"],
    ...(asRoot ? DEVICES.flatMap((device) => ["--dev-bind", join(root, device), device]) : []),
    ...layout.binds.flatMap(({ hostPath, path, readOnly }) => [readOnly ? "--ro-bind" : "--bind", hostPath, path]),
    ...Object.entries(env).flatMap(([name, value]) => ["--setenv", name, value]),
    ...["--chdir", "/", "--", ...command],
  ];
  if (!asRoot) return { argv, prepare: () => {} };

  // Root owns the host's devices, and bubblewrap cannot make one read-only, so it is handed ones that already are.
  const fstab = join(scratch, "fstab");
  const mountFirst = ["sh", "-c", 'mount --no-mtab --all --fstab "$0" && exec "$@"', fstab];
  return {
    argv: ["unshare", "--map-root-user", "--mount", ...mountFirst, ...argv],
    prepare() {
      const table = new MountTable(root);
      table.bindDevices();
      table.write(fstab);
    },
  };
}
