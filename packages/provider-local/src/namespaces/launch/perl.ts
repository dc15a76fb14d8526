import { writeFileSync } from "node:fs";
import { release } from "node:os";
import { basename, join } from "node:path";
import launchScript from "../../generated/namespaces-launch.ts";
import { SANDBOX_UID } from "../layout/layout.ts";
import { whyNoFilter, writeFilter } from "../seccomp/filter.ts";
import { type Abi, nativeAbi, numberOf } from "../seccomp/syscalls.ts";
import { DEVICES, writeDevFolder } from "./devices.ts";
import { findProgram } from "./host-programs.ts";
import { KEY_LIST, kernelFiles } from "./kernel-files.ts";
import type { Confinement, Launch, Launcher } from "./launcher.ts";

const CALLS = [
  ...(["unshare", "setsid", "sethostname", "prctl", "capset"] as const),
  ...(["mount", "umount2", "pivot_root", "open_tree", "mount_setattr", "move_mount"] as const),
];
const [READ_ONLY, NO_SETUID, NO_DEVICES] = [1, 2, 4];
const SEALED = READ_ONLY | NO_SETUID | NO_DEVICES;
const CAP_DAC_OVERRIDE = 1 << 1;

/** Perl can make any system call, and even a minimal Debian has it. So one process does all, with no other program. */
export function perl(): Launcher | undefined {
  const [interpreter, abi] = [findProgram("perl"), nativeAbi()];
  const [major = 0, minor = 0] = release().split(".", 2).map(Number);
  const hasMountSetattr = major > 5 || (major === 5 && minor >= 12);
  if (!interpreter || !abi || !hasMountSetattr || whyNoFilter()) return undefined;
  return { name: "perl", plan: (confinement) => plan(interpreter, abi, confinement) };
}

function plan(interpreter: string, abi: Abi, { layout, scratch, env, command, ignoresModes }: Confinement): Launch {
  const root = join(scratch, "root");
  const blank = join(scratch, "blank");
  const filter = join(scratch, "seccomp");
  const binds = [
    ...kernelFiles().map((path) => [path === KEY_LIST ? blank : basename(path), path, SEALED]),
    // A device on a read-only mount still works, but its mode cannot be changed.
    ...DEVICES.map((device) => [device, device, SEALED & ~NO_DEVICES]),
    ...layout.binds.map(({ hostPath, path, readOnly }) => [hostPath, path, readOnly ? SEALED : SEALED & ~READ_ONLY]),
  ];
  const argv = [
    ...[interpreter, "-e", launchScript, root, filter, SANDBOX_UID, ignoresModes ? CAP_DAC_OVERRIDE : 0],
    ...CALLS.map((call) => `${call}=${numberOf(call, abi)}`),
    ...["--", ...binds.flat()],
    ...["--", ...Object.entries(env).map(([name, value]) => `${name}=${value}`)],
    ...["--", ...command],
  ];
  return {
    argv: argv.map(String),
    prepare() {
      writeDevFolder(root);
      writeFileSync(blank, "");
      writeFilter(filter);
    },
  };
}
