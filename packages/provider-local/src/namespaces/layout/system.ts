import { existsSync, lstatSync, readFileSync, realpathSync, statSync } from "node:fs";
import { type Bind, HOME, isWithin, type Layout, SANDBOX_UID } from "./layout.ts";
import { shownSettings, standInSettings } from "./settings.ts";

const PROGRAM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"];

export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

export function isSystemPath(path: string): boolean {
  return PROGRAM_FOLDERS.some((folder) => isWithin(path, folder));
}

/** The host's programs and libraries, read-only. */
export function programsLayout(): Layout {
  return mirror([...PROGRAM_FOLDERS, "/etc/ld.so.cache", "/etc/alternatives"]);
}

/** The programs, with the settings and the identity that they expect. */
export function systemLayout(): Layout {
  const { binds, links } = mirror([...PROGRAM_FOLDERS, ...shownSettings()]);
  const copies = Object.fromEntries(binds.filter(isSmallFile).map((bind) => [bind.path, readFileSync(bind.hostPath)]));
  return {
    binds: binds.filter(({ path }) => !(path in copies)),
    links: { ...links, "/etc/mtab": "/proc/self/mounts" },
    files: {
      ...copies,
      ...standInSettings(),
      "/etc/hostname": "sandbox\n",
      "/etc/passwd": `sandbox:x:${SANDBOX_UID}:${SANDBOX_UID}::${HOME}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n`,
      "/etc/group": `sandbox:x:${SANDBOX_UID}:\nnogroup:x:65534:\n`,
      "/etc/hosts": "127.0.0.1 localhost sandbox\n::1 ip6-localhost\n",
      "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
    },
  };
}

/** A copy of such a file is made far sooner than a mount. One that not everybody may read is left to its mode. */
function isSmallFile({ hostPath }: Bind): boolean {
  const found = statSync(hostPath);
  return found.isFile() && found.size <= 128 * 1024 && (found.mode & 0o444) === 0o444;
}

function mirror(paths: readonly string[]): Layout {
  const binds: Bind[] = [];
  const links: Record<string, string> = {};
  for (const path of paths.filter((candidate) => existsSync(candidate))) {
    const hostPath = realpathSync.native(path);
    if (lstatSync(path).isSymbolicLink() && isSystemPath(hostPath)) links[path] = hostPath;
    else binds.push({ hostPath, path, readOnly: true });
  }
  return { binds, links, files: {} };
}
