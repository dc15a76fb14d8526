import { existsSync, readFileSync } from "node:fs";
import { SandboxError } from "@sandport/core";

/** Why namespaces cannot start on this machine, and what to do about it. Both are whole sentences. */
export interface Obstacle {
  readonly reason: string;
  readonly remedy: string;
}

/** What `diagnose` knows of the machine. */
export interface HostFacts {
  /** A file under /proc/sys. */
  setting(name: string): string | undefined;
  readonly inContainer: boolean;
}

const OR_DOCKER = 'Or use the "docker" runtime.';
const REFUSAL = /not permitted|permission denied|no permissions|namespace|uid.map|RTM_NEWADDR|unshare failed/i;

export function cannotStart(obstacle: Obstacle): SandboxError {
  const message = `local:namespaces cannot start here. ${obstacle.reason} ${obstacle.remedy}`;
  return new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause: obstacle });
}

/** Explains what a launcher printed as it failed. */
export function diagnose(output: string, host: HostFacts = thisHost()): Obstacle {
  const said =
    output
      .trim()
      .replace(/\s*\n\s*/g, "; ")
      .slice(0, 500) || "the launcher ended without a word";
  const because = (reason: string, remedy: string): Obstacle => ({
    reason: `${reason} (${said}).`,
    remedy: `${remedy} ${OR_DOCKER}`,
  });
  if (!REFUSAL.test(output)) return because("The sandbox could not be set up", "Mend what that names.");
  if (host.setting("user/max_user_namespaces") === "0" || /unshare failed: no space left|ENOSPC/i.test(output)) {
    return because("No more user namespaces are allowed", "Raise the sysctl `user.max_user_namespaces`.");
  }
  if (host.inContainer) {
    return because(
      "This container may not create namespaces",
      "Start it with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined " +
        "--security-opt systempaths=unconfined`.",
    );
  }
  if (host.setting("kernel/apparmor_restrict_unprivileged_userns") === "1") {
    return because(
      "AppArmor restricts user namespaces, as it does on Ubuntu since 23.10",
      "Install bubblewrap and give /usr/bin/bwrap an AppArmor profile with the `userns` rule, " +
        "or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`.",
    );
  }
  if (host.setting("kernel/unprivileged_userns_clone") === "0") {
    return because("User namespaces are switched off", "Run `sudo sysctl kernel.unprivileged_userns_clone=1`.");
  }
  return because("The system refused to set up the sandbox", "Allow this user to create user namespaces.");
}

function thisHost(): HostFacts {
  return {
    inContainer: existsSync("/.dockerenv") || existsSync("/run/.containerenv") || "KUBERNETES_PORT" in process.env,
    setting(name) {
      const path = `/proc/sys/${name}`;
      try {
        return readFileSync(path, "utf8").trim();
      } catch {
        return undefined;
      }
    },
  };
}
