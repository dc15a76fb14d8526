import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** A certificate, a page, an npm package, a Python wheel and a git repository. */
const SITE = `
mkdir site package wheel wheel/greet-1.dist-info; echo hello >site/page
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out site/cert.pem \
  -subj /CN=far.test -addext subjectAltName=DNS:far.test,DNS:other.test
echo '{"name":"greet","version":"1.0.0"}' >package/package.json; echo 'module.exports = "from npm"' >package/index.js
tar -czf site/greet.tgz package
echo '{"name":"greet","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":
  {"name":"greet","version":"1.0.0","dist":{"tarball":"https://far.test/greet.tgz"}}}}' >site/greet
(cd wheel; echo 'print("from pip")' >greet.py; : >greet-1.dist-info/RECORD
  printf 'Metadata-Version: 2.1\\nName: greet\\nVersion: 1\\n' >greet-1.dist-info/METADATA
  printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n' >greet-1.dist-info/WHEEL
  python3 -m zipfile -c ../site/greet-1-py3-none-any.whl *)
git init -q package; git -C package add .; git -C package -c user.name=test -c user.email=test@far.test commit -qm first
git clone -q --bare package site/greet.git; git -C site/greet.git update-server-info`;

export interface FarSite {
  /** What its private part wants. */
  readonly token: string;
  /** Runs a Node program in a network whose only neighbour is the site, at far.test and other.test. */
  readonly runner: readonly string[];
  /** For that program: no proxy, and the site's certificate as an authority of the host's. */
  readonly env: NodeJS.ProcessEnv;
}

export function buildFarSite(folder: string): FarSite {
  const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
  const token = randomUUID();
  execFileSync("sh", ["-ec", SITE], { cwd: folder, stdio: "pipe" });
  writeFileSync(join(folder, "token"), token);
  copyFileSync(here("far-server.cjs"), join(folder, "server.cjs"));
  const kept = Object.entries(process.env).filter(([name]) => !/_proxy$/i.test(name));
  return {
    token,
    runner: ["unshare", "-Urnm", "sh", here("two-networks.sh"), folder, process.execPath],
    env: { ...Object.fromEntries(kept), NODE_EXTRA_CA_CERTS: join(folder, "site/cert.pem") },
  };
}
