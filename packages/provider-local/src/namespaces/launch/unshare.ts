import { join } from "node:path";
import enterScript from "../../generated/namespaces-enter.ts";
import { type Layout, SANDBOX_UID } from "../layout/layout.ts";
import { whyNoFilter } from "../seccomp/filter.ts";
import { writeDevFolder } from "./devices.ts";
import { kernelFiles } from "./kernel-files.ts";
import type { Launcher } from "./launcher.ts";
import { MountTable } from "./mount-table.ts";

export function unshare(): Launcher {
  return {
    name: "unshare",
    unfiltered: whyNoFilter() ?? "The launcher, util-linux's unshare, cannot load one. Install bubblewrap.",
    plan({ layout, scratch, env, command, ignoresModes }) {
      const kept = ignoresModes ? "-all,+dac_override" : "-all";
      const argv = [
        ...["setpriv", "--pdeathsig", "KILL"],
        ...["unshare", `--map-user=${SANDBOX_UID}`, `--map-group=${SANDBOX_UID}`, "--keep-caps"],
        ...["--mount", "--pid", "--net", "--ipc", "--uts", "--cgroup", "--kill-child"],
        ...["setsid", "sh", "-c", enterScript, "enter", scratch],
        ...["setpriv", "--no-new-privs", `--bounding-set=${kept}`, `--inh-caps=${kept}`, `--ambient-caps=${kept}`],
        ...["env", "-i", ...Object.entries(env).map(([name, value]) => `${name}=${value}`), ...command],
      ];
      return { argv, prepare: () => writeMounts(scratch, layout) };
    },
  };
}

function writeMounts(scratch: string, layout: Layout): void {
  const root = join(scratch, "root");
  writeDevFolder(root);

  const table = new MountTable(root);
  table.bind({ hostPath: root, path: "/", readOnly: true });
  table.add("proc", "/proc", "proc", ["nosuid", "nodev", "noexec"]);
  table.add("devpts", "/dev/pts", "devpts", ["newinstance", "ptmxmode=0666", "mode=620", "nosuid", "noexec"]);
  table.add("shm", "/dev/shm", "tmpfs", ["nosuid", "nodev"]);
  table.bindDevices();
  for (const bind of layout.binds) table.bind(bind);
  table.write(join(scratch, "fstab"));

  // Mounted apart, once a limit has been set in /proc/sys.
  const covers = new MountTable(root);
  for (const path of kernelFiles())
    covers.add(join(root, path), path, "none", ["bind", "ro", "nosuid", "nodev", "noexec"]);
  covers.write(join(scratch, "fstab.proc"));
}
