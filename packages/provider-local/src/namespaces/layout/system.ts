import { existsSync, lstatSync, readdirSync, realpathSync } from "node:fs";
import { type Bind, combine, HOME, isWithin, type Layout, SANDBOX_UID } from "./layout.ts";

const PROGRAM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"];

/** /etc also holds passwords, keys and registry tokens, so only what programs need in order to run is shown. */
const SETTINGS = [
  "alternatives",
  "ca-certificates",
  "crypto-policies",
  "debian_version",
  "fonts",
  "ld.so.cache",
  "localtime",
  "mime.types",
  "os-release",
  "pki/ca-trust",
  "pki/tls/cert.pem",
  "pki/tls/certs",
  "protocols",
  "services",
  "ssl/cert.pem",
  "ssl/certs",
  "ssl/openssl.cnf",
];
const VERSIONED_SETTINGS = /^(java(-.*)?|python3[.\d]*|ld-musl-.*)$/;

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
  const settings = [...SETTINGS, ...readdirSync("/etc").filter((name) => VERSIONED_SETTINGS.test(name))];
  return combine(mirror([...PROGRAM_FOLDERS, ...settings.map((name) => `/etc/${name}`)]), {
    links: { "/etc/mtab": "/proc/self/mounts", "/var/tmp": "/tmp" },
    files: {
      "/etc/passwd": `sandbox:x:${SANDBOX_UID}:${SANDBOX_UID}::${HOME}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n`,
      "/etc/group": `sandbox:x:${SANDBOX_UID}:\nnogroup:x:65534:\n`,
      "/etc/hosts": "127.0.0.1 localhost sandbox\n::1 ip6-localhost\n",
      "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
    },
  });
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
