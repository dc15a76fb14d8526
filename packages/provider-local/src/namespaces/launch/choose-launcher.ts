import { messageOf } from "@sandport/core/internal";
import { bubblewrap } from "./bubblewrap.ts";
import { findProgram } from "./host-programs.ts";
import type { Launcher, LauncherName } from "./launcher.ts";
import { cannotStart, diagnose } from "./obstacles.ts";
import { unshare } from "./unshare.ts";

const INSTALL = "Install bubblewrap (`apt install bubblewrap` or `dnf install bubblewrap`)";

/** Bubblewrap where it is installed, else util-linux. */
export async function chooseLauncher(only?: LauncherName): Promise<Launcher> {
  if (process.platform !== "linux") {
    const reason = `Namespaces are a feature of Linux, and this is ${process.platform}.`;
    throw cannotStart({ reason, remedy: 'Use the "docker" or the "microsandbox" runtime.' });
  }
  const bwrap = only === "unshare" ? undefined : findProgram("bwrap");
  if (bwrap) {
    requirePrograms(["timeout", "mkfifo", "setsid"], "Install coreutils and util-linux.");
    return bubblewrap(bwrap).catch((error: unknown) => {
      throw cannotStart(diagnose(messageOf(error)));
    });
  }
  if (only === "bubblewrap") throw cannotStart({ reason: "bwrap is not installed.", remedy: `${INSTALL}.` });
  const programs = ["timeout", "mkfifo", "setsid", "unshare", "setpriv", "mount", "pivot_root", "ip"];
  requirePrograms(programs, `${INSTALL}, or else util-linux and iproute2.`);
  return unshare();
}

function requirePrograms(names: readonly string[], remedy: string): void {
  const missing = names.filter((name) => !findProgram(name));
  if (missing.length > 0) throw cannotStart({ reason: `These programs are missing: ${missing.join(", ")}.`, remedy });
}
