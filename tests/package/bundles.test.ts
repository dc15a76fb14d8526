import { execFile } from "node:child_process";
import { cp, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { startAwsEmulator, startGcpEmulator } from "@sandport/emulators";
import { local } from "@sandport/provider-local";
import { build } from "esbuild";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { packedInstall } from "../support/packed.ts";

const run = promisify(execFile);
const formats = ["esm", "cjs"];
const permissionFlag = process.allowedNodeEnvironmentFlags.has("--permission")
  ? "--permission"
  : "--experimental-permission";
/** Node then refuses every write to a file and every new process. */
const readOnlyHost = [permissionFlag, "--allow-fs-read=*"];

const elsewhere = await mkdtemp(join(tmpdir(), "sandport-bundles-"));
const home = join(elsewhere, "home");
const installs = [];

beforeAll(async () => {
  installs.push(await packedInstall({ peers: false }));
  await cp(new URL("apps", import.meta.url), installs[0].folder, { recursive: true });
}, 600_000);

afterAll(async () => {
  await installs[0]?.[Symbol.asyncDispose]();
  await rm(elsewhere, { recursive: true, force: true });
});

/** With esbuild's plainest settings: no banner, and nothing marked as external. */
async function bundle(app, format) {
  const outfile = join(elsewhere, `${app}.${format === "esm" ? "mjs" : "cjs"}`);
  const entryPoints = [join(installs[0].folder, `${app}.js`)];
  const { warnings } = await build({
    entryPoints,
    outfile,
    format,
    bundle: true,
    platform: "node",
    logLevel: "silent",
  });
  expect(warnings).toEqual([]);
  return outfile;
}

async function outputOf(nodeArguments, env) {
  const options = { cwd: elsewhere, env: { ...process.env, NODE_PATH: "", ...env } };
  return (await run(process.execPath, nodeArguments, options)).stdout;
}

test.concurrent.each(formats)("a local app runs from one %s file", async (format) => {
  expect(await outputOf([await bundle("local", format)], { APP_HOME: home })).toBe("HELLO FILE_NOT_FOUND\n");
});

test.concurrent("a bundled app has the gateway, with its library for certificates", async () => {
  expect(await outputOf([await bundle("gateway", "esm")], { APP_HOME: home })).toBe("sandport-TOKEN-placeholder 403\n");
});

const marks = { gcp: /aiplatform|google-auth-library/, aws: /bedrock-agentcore|@smithy/, local: /bwrap|docker\.sock/ };
const emulators = { gcp: startGcpEmulator, aws: startAwsEmulator };

describe.concurrent.each(["gcp", "aws"])("an app for %s", (cloud) => {
  test.each(formats)("runs from one %s file on a read-only host, and holds no other provider", async (format) => {
    const file = await bundle(cloud, format);
    const text = await readFile(file, "utf8");
    expect(Object.keys(marks).filter((provider) => marks[provider].test(text))).toEqual([cloud]);

    await using emulator = await emulators[cloud]({ backing: local({ home }) });
    const { auth, ...options } = emulator.options;
    const APP_OPTIONS = JSON.stringify({ ...options, token: await auth?.getAccessToken() });
    expect(await outputOf([...readOnlyHost, file], { APP_OPTIONS })).toBe("HELLO FILE_NOT_FOUND\n");
  });
});

test.each(['require("fs").writeFileSync("x", "")', 'require("child_process").execSync("true")'])(
  "the read-only host does refuse %s",
  (code) => expect(outputOf([...readOnlyHost, "-e", code])).rejects.toThrow(/ERR_ACCESS_DENIED/),
);
