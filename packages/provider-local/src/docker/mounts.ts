import type { SandboxSpec } from "@sandport/core/driver";
import { invalidInput } from "@sandport/core/internal";

type Mount = SandboxSpec["mounts"][number];

/** Podman joins a mount's fields with commas and parses them again, so a path's own would become options. */
const BREAKS_PODMAN_MOUNT = /[,"\r\n]/;

/** The mounts in a create request's HostConfig. */
export function mountsConfig(mounts: readonly Mount[], podman: boolean): { Mounts: object[]; Binds: string[] } {
  const needsBind = ({ hostPath, path }: Mount): boolean => podman && BREAKS_PODMAN_MOUNT.test(hostPath + path);
  return {
    Mounts: mounts
      .filter((mount) => !needsBind(mount))
      .map(({ hostPath, path, readOnly }) => ({ Type: "bind", Source: hostPath, Target: path, ReadOnly: readOnly })),
    Binds: mounts.filter(needsBind).map(bindOf),
  };
}

/** The older form, whose fields are joined with colons. */
function bindOf({ hostPath, path, readOnly }: Mount): string {
  if (`${hostPath}${path}`.includes(":")) {
    throw invalidInput(
      `Podman cannot mount ${hostPath} at ${path}: the paths hold both a colon and a comma, quote or line break. ` +
        "Rename it, or mount the folder above it.",
    );
  }
  return `${hostPath}:${path}:${readOnly ? "ro" : "rw"}`;
}
