// Scripts for an image whose user is not root, and for mounts that belong to another user. Most sandboxes need neither.
import type { Container } from "./containers.ts";
import type { Script } from "./engine/exec.ts";

const GIT_CONFIG = "/etc/gitconfig";

/** Root's own shells make it as they start. */
const MAKE_VAR_TMP = "[ -d /var/tmp ] || { mkdir -p /var/tmp && chmod 1777 /var/tmp; }";
/** In a file, since git before 2.38 takes this setting from no variable. A snapshot may have it already. */
const TRUST_MOUNTS =
  `[ -L ${GIT_CONFIG} ] || grep -qs 'directory = [*]' ${GIT_CONFIG} || ` +
  `printf '\\n[safe]\\n\\tdirectory = *\\n' >>${GIT_CONFIG}`;

function runsAsRoot({ Config }: Container): boolean {
  return /^(root|0|)(:|$)/.test(Config.User ?? "");
}

/** Gives the guest a /var/tmp, and lets git use a repository that is mounted from the host. */
export function rootSetup(container: Container): Script | undefined {
  const mounted = (container.Mounts ?? []).filter(({ Type }) => Type === "bind").map(({ Destination }) => Destination);
  // What is mounted is the host's, and stays as it is.
  const isOurs = (path: string): boolean => !mounted.some((folder) => `${path}/`.startsWith(`${folder}/`));
  const steps = [
    ...(!runsAsRoot(container) && isOurs("/var/tmp") ? [MAKE_VAR_TMP] : []),
    ...(mounted.length > 0 && isOurs(GIT_CONFIG) ? [TRUST_MOUNTS] : []),
  ];
  if (steps.length === 0) return undefined;
  // The image's PATH may hold folders that its user can write.
  return { user: "0:0", text: ["PATH=/usr/bin:/bin", ...steps, "echo done"].join("\n") };
}

/** Prints "unwritable" if the image's user cannot write its WORKDIR. */
export function workdirCheck(container: Container): Script | undefined {
  const workdir = container.Config.WorkingDir || "/";
  if (runsAsRoot(container) || workdir === "/") return undefined;
  return { text: '[ -w "$1" ] && [ -x "$1" ] && echo writable || echo unwritable', args: [workdir] };
}
