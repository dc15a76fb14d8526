// /etc also holds passwords, keys and registry tokens, so a sandbox is shown only what programs need in order to run.
// A file in which people put credentials stays out even where its program wants it, and a blank one takes its place.
import { existsSync, readdirSync } from "node:fs";

const SYSTEM = ["alternatives", "ld.so.cache", "debian_version", "lsb-release", "os-release", "redhat-release"];
const TRUST = [
  ...["ca-certificates", "crypto-policies", "pki/ca-trust", "pki/java", "pki/tls/cert.pem", "pki/tls/certs"],
  ...["ssl/cert.pem", "ssl/certs", "ssl/openssl.cnf"],
];
const TABLES = ["localtime", "timezone", "magic", "mime.types", "protocols", "services", "shells", "terminfo"];
const DOCUMENTS = [
  "fonts",
  "ghostscript",
  "groff",
  "libreoffice",
  "manpath.config",
  "matplotlibrc",
  "papersize",
  "texmf",
  "xml",
];
const TOOLCHAINS = [
  "maven/m2.conf",
  "maven/logging",
  "m2.conf",
  "mono/config",
  "R/Makeconf",
  "R/Renviron",
  "R/ldpaths",
];
const VERSIONED = /^(python3[.\d]*|ld-musl-.*|ImageMagick-\d+)$/;

/** Of /sys, only the shape of the processors and the memory. The rest names the host's disks, networks and serials. */
const HARDWARE = ["/sys/devices/system/cpu", "/sys/devices/system/node", "/sys/kernel/mm/transparent_hugepage"];

/** Each is there only if the host has the folder that it lies in. */
const STAND_INS = {
  "maven/settings.xml": "<settings/>\n",
  // Chromium's own sandbox needs a user namespace or a setuid helper, and a sandbox has neither.
  "chromium.d/sandport": 'export CHROMIUM_FLAGS="$CHROMIUM_FLAGS --no-sandbox"\n',
};

/** The host's paths to show read-only. Not all of them exist. */
export function shownSettings(): string[] {
  const present = readdirSync("/etc");
  const names = [
    ...[...SYSTEM, ...TRUST, ...TABLES, ...DOCUMENTS, ...TOOLCHAINS],
    ...present.filter((name) => VERSIONED.test(name)),
    ...present.filter((name) => /^java(-.*)?$/.test(name)).flatMap(javaSettings),
  ];
  return [...names.map((name) => `/etc/${name}`), ...HARDWARE];
}

/** Text by path. */
export function standInSettings(): Record<string, string> {
  const wanted = Object.entries(STAND_INS).filter(([name]) => existsSync(`/etc/${name.split("/")[0]}`));
  return Object.fromEntries(wanted.map(([name, text]) => [`/etc/${name}`, text]));
}

function javaSettings(folder: string): string[] {
  if (!existsSync(`/etc/${folder}/management/jmxremote.password`)) return [folder];
  return readdirSync(`/etc/${folder}`).flatMap((name) => (name === "management" ? [] : `${folder}/${name}`));
}
