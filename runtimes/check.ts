// Runs the packed package on each runtime, against both clouds' emulators. Arguments choose some of the runtimes.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { startAwsEmulator, startGcpEmulator } from "@sandport/emulators";
import { local } from "@sandport/provider-local";
import { ROOT } from "../scripts/repository.ts";
import { packedTarball } from "../tests/support/packed.ts";
import { type Host, hosts, type Site } from "./hosts.ts";
import { startTokenService } from "./token-service.ts";

const HERE = join(ROOT, "runtimes");
const EXPECTED = { stdout: "HéLLO", exitCode: 3, sameBytes: true, missing: "FILE_NOT_FOUND" };
const GIVE_UP_MS = 10 * 60_000;
/** No telemetry, update check or metadata lookup. */
const OFFLINE = {
  NEXT_TELEMETRY_DISABLED: "1",
  NEXT_IGNORE_INCORRECT_LOCKFILE: "1",
  DENO_NO_UPDATE_CHECK: "1",
  DO_NOT_TRACK: "1",
  AWS_EC2_METADATA_DISABLED: "true",
  METADATA_SERVER_DETECTION: "none",
};

const run = promisify(execFile);

async function install(): Promise<void> {
  const ci = ["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"];
  await run("npm", ["ls"], { cwd: HERE }).catch(() => run("npm", ci, { cwd: HERE }));
}

/** Under this folder, so that the apps find both the runtimes' packages and sandport's dependencies. */
async function layOutApps(): Promise<string> {
  const folder = join(HERE, "out");
  const sandport = join(folder, "node_modules/sandport");
  await rm(folder, { recursive: true, force: true });
  await mkdir(sandport, { recursive: true });
  await cp(join(HERE, "apps"), folder, { recursive: true });
  await writeFile(join(folder, "package.json"), '{ "type": "module" }\n');
  // It hides the checkout's own, whose paths lead "sandport" to the sources.
  await writeFile(join(folder, "tsconfig.json"), "{}\n");
  await run("tar", ["-xzf", await packedTarball(), "-C", sandport, "--strip-components=1"]);
  return folder;
}

async function check(name: string, site: Site, backing: ReturnType<typeof local>): Promise<void> {
  await using gcp = await startGcpEmulator({ backing });
  await using aws = await startAwsEmulator({ backing });
  const { auth, ...gcpOptions } = gcp.options;
  using google = await startTokenService(String(await auth?.getAccessToken()), String(gcpOptions.project));
  const login = join(site.folder, `login-${name}.json`);
  await writeFile(login, JSON.stringify(google.login));
  const start = hosts[name] ?? assert.fail(`The runtimes are ${Object.keys(hosts).join(", ")}.`);
  await using host = await start({ ...site, env: { ...site.env, GOOGLE_APPLICATION_CREDENTIALS: login } });

  await converse(host, { cloud: "gcp", options: gcpOptions, key: google.key, tokenUrl: google.url });
  await converse(host, { cloud: "aws", options: aws.options });
  assert.deepEqual([...gcp.sandboxIds(), ...aws.sandboxIds()], [], "Sandboxes were left.");
}

async function converse(host: Host, input: object): Promise<void> {
  const first = await host.turn(input);
  assert.deepEqual(await host.turn({ ...input, ...Object(first) }), EXPECTED);
}

const [folder] = await Promise.all([layOutApps(), install()]);
const scratch = await mkdtemp(join(tmpdir(), "sandport-runtimes-"));
const backing = local({ home: join(scratch, "home") });
const site: Site = {
  folder,
  elsewhere: join(scratch, "bundle"),
  // Nothing of the caller's own credentials or proxies gets through.
  env: { PATH: process.env.PATH, HOME: folder, CHECKOUT: ROOT, NO_COLOR: "1", ...OFFLINE },
  signal: AbortSignal.timeout(GIVE_UP_MS),
};
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(hosts);
await Promise.all(
  names.map(async (name) => {
    try {
      await check(name, site, backing);
      console.log(`${name}: create, run, files and terminate work on gcp and aws`);
    } catch (error) {
      console.error(`${name}: FAILED`, error);
      process.exitCode = 1;
    }
  }),
);
await backing.close();
await rm(scratch, { recursive: true, force: true });
