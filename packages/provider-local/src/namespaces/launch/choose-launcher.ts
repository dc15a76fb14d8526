import { messageOf } from "@sandport/core/internal";
import { bubblewrap } from "./bubblewrap.ts";
import { findProgram } from "./host-programs.ts";
import type { Launcher, LauncherName } from "./launcher.ts";
import { cannotStart, diagnose } from "./obstacles.ts";
import { perl } from "./perl.ts";
import { unshare } from "./unshare.ts";

const INSTALL = "Install bubblewrap (`apt install bubblewrap` or `dnf install bubblewrap`)";

/**
 * Bubblewrap where it is installed, else Perl, else util-linux. Root has Perl first: its sandboxes need some fifty more
 * mounts, and bubblewrap reads the whole mount table again for each.
 */
export async function chooseLauncher(only?: LauncherName): Promise<Launcher> {
  if (process.platform !== "linux") {
    const reason = `Namespaces are a feature of Linux, and this is ${process.platform}.`;
    throw cannotStart({ reason, remedy: 'Use the "docker" or the "microsandbox" runtime.' });
  }
  const bwrap = !only || only === "bubblewrap" ? findProgram("bwrap") : undefined;
  const byPerl = only === "perl" || (!only && (!bwrap || process.getuid?.() === 0)) ? perl() : undefined;
  if (bwrap || byPerl) requirePrograms(["timeout", "mkfifo", "setsid"], "Install coreutils and util-linux.");
  if (byPerl) return byPerl;
  if (bwrap) {
    return bubblewrap(bwrap).catch((error: unknown) => {
      throw cannotStart(diagnose(messageOf(error)));
    });
  }
  if (only && only !== "unshare") throw cannotStart({ reason: `There is no ${only} launcher.`, remedy: `${INSTALL}.` });
  const programs = ["timeout", "mkfifo", "setsid", "unshare", "setpriv", "mount", "pivot_root"];
  // Either can bring up the sandbox's loopback.
  requirePrograms([...programs, findProgram("perl") ? "perl" : "ip"], `${INSTALL}, or else util-linux and iproute2.`);
  return unshare();
}

function requirePrograms(names: readonly string[], remedy: string): void {
  const missing = names.filter((name) => !findProgram(name));
  if (missing.length > 0) throw cannotStart({ reason: `These programs are missing: ${missing.join(", ")}.`, remedy });
}
