// The package as users get it. It is built and packed once for each state of the sources, by the test that asks first.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { chmod, mkdir, mkdtemp, readdir, rename, rm, symlink, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import manifest from "../../package.json" with { type: "json" };
import { fingerprint } from "../../scripts/build/fingerprint.ts";
import { ROOT } from "../../scripts/repository.ts";

export interface PackedInstall extends AsyncDisposable {
  /** An app's folder outside the checkout, with sandport in its node_modules. */
  readonly folder: string;
  /** The `sandport` command. */
  readonly bin: string;
}

const run = promisify(execFile);
const CACHE = join(ROOT, "node_modules/.cache/sandport-packed");

/** The path of what `npm pack` makes. */
export async function packedTarball(): Promise<string> {
  const tarball = join(CACHE, `${fingerprint()}.tgz`);
  await oneAtATime(async () => {
    if (existsSync(tarball)) return;
    await rm(CACHE, { recursive: true, force: true });
    const draft = join(CACHE, "draft");
    await mkdir(draft, { recursive: true });
    await run("npm", ["pack", "--silent", "--pack-destination", draft], { cwd: ROOT });
    await rename(join(draft, ...(await readdir(draft))), tarball);
  });
  return tarball;
}

/** Needs no network: the tarball is unpacked, and its dependencies are links to this checkout's. */
export async function packedInstall({ peers = true }: { peers?: boolean } = {}): Promise<PackedInstall> {
  const tarball = await packedTarball();
  const folder = await mkdtemp(join(tmpdir(), "sandport-app-"));
  const home = join(folder, "node_modules/sandport");
  await mkdir(home, { recursive: true });
  await run("tar", ["-xzf", tarball, "-C", home, "--strip-components=1"]);
  await writeFile(join(folder, "package.json"), '{ "type": "module" }\n');
  const libraries = Object.keys({ ...manifest.dependencies, ...(peers && manifest.peerDependenciesMeta) });
  for (const name of [...libraries, "@types/node"]) {
    await mkdir(dirname(join(folder, "node_modules", name)), { recursive: true });
    await symlink(join(ROOT, "node_modules", name), join(folder, "node_modules", name));
  }
  const bin = join(home, "dist/bin.js");
  if (existsSync(bin)) await chmod(bin, 0o755);
  return { folder, bin, [Symbol.asyncDispose]: () => rm(folder, { recursive: true, force: true }) };
}

/** Test files run in several processes. A listening socket is a lock that its holder's death releases. */
async function oneAtATime(work: () => Promise<void>): Promise<void> {
  const key = createHash("sha256").update(ROOT).digest();
  const address =
    process.platform === "linux"
      ? { path: `\0sandport-pack-${key.toString("hex")}` }
      : { host: "127.0.0.1", port: 20_000 + (key.readUInt16BE() % 10_000) };
  for (;;) {
    const lock = createServer();
    const held = await new Promise((resolve) => {
      lock.once("error", () => resolve(false)).listen(address, () => resolve(true));
    });
    if (held) return work().finally(() => lock.close());
    await delay(200);
  }
}
