import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { local } from "@sandport/provider-local";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "../scripts/repository.ts";
import { missingFromPython } from "./code/sandbox.ts";
import { packedInstall } from "./support/packed.ts";

const home = await mkdtemp(join(tmpdir(), "sandport-"));
const env = { ...process.env, SANDPORT_HOME: home, SANDPORT_PROVIDER: "local", SANDPORT_REUSE: "" };
const threads = local({ home, scope: "chat-example" });

const apps = [];

// The examples run on the packed package, compiled once, since some start a process for every request.
beforeAll(async () => {
  apps.push(await packedInstall());
  const names = [
    "chart",
    "chat-handler",
    "cross-cloud",
    "long-conversation",
    "redis-integration",
    "snapshot-fan-out",
    "preview",
    "terminal",
  ];
  const entryPoints = names.map((name) => join(ROOT, "examples", `${name}.ts`));
  const settings = { bundle: true, platform: "node", format: "esm", target: "node20", external: ["sandport"] };
  await build({ ...settings, entryPoints, outdir: apps[0].folder });
}, 600_000);

afterAll(async () => {
  for (const { id } of await threads.list()) await threads.terminate(id);
  await rm(home, { recursive: true, force: true });
  await apps[0]?.[Symbol.asyncDispose]();
});

async function example(name, words = [], more = {}) {
  const options = { cwd: apps[0].folder, env: { ...env, ...more } };
  return (await promisify(execFile)(process.execPath, [`${name}.js`, ...words], options)).stdout;
}
const ask = async (request) => JSON.parse(await example("chat-handler", [JSON.stringify(request)]));

test.concurrent("the chat handler runs a retried request once, in its thread's own sandbox", async () => {
  const request = { action: "run", threadId: "a", requestId: "1", command: "echo ran >> log; cat log" };
  const racing = await Promise.all([ask(request), ask(request)]);
  expect(racing.map(({ stdout }) => stdout)).toEqual(["ran\n", "ran\n"]);
  expect((await ask({ ...request, requestId: "2" })).stdout).toBe("ran\nran\n");
  await ask({ action: "close", threadId: "a" });
  expect(await threads.get({ name: "a" })).toBeUndefined();
}, 300_000);

test.concurrent("the chat handler follows a build across processes, by cursor", async () => {
  const command = "echo compiling; until [ -e go ]; do sleep 0.2; done; echo linked; ls";
  const { jobId } = await ask({ action: "build", threadId: "b", requestId: "1", command });
  const follow = (cursor) => ask({ action: "follow", threadId: "b", jobId, cursor });
  let page = await follow();
  while (page.output === "") page = await follow(page.cursor);
  expect([page.output, page.end]).toEqual(["compiling\n", undefined]);

  const sandbox = await threads.get({ name: "b" });
  await sandbox.files.write("go", "");
  await sandbox.job(jobId).wait();
  expect(await follow(page.cursor)).toMatchObject({ output: "linked\ngo\n", end: { ok: true } });
}, 300_000);

test.concurrent("a workspace is carried from GCP to AWS", async () => {
  expect(await example("cross-cloud")).toBe("gcp:shell: 3 words so far\naws:code-interpreter: 5 words so far\n");
}, 300_000);

test.concurrent("a conversation outlives its first lifetime on each cloud", async () => {
  expect((await example("long-conversation")).split("\n")).toEqual([
    "gcp:shell: outlived it in later sandboxes",
    "aws:code-interpreter: outlived it in later sandboxes",
    "aws:agent-runtime: outlived it in one sandbox",
    "",
  ]);
}, 300_000);

test.concurrent("attempts from one snapshot do not see each other's changes", async () => {
  expect(await example("snapshot-fan-out")).toBe("- fails\n+ passes\n* fails\n");
}, 300_000);

test.concurrent("the Redis integration test passes", async ({ skip }) => {
  // Only the test engine has this image, and it needs no registry.
  skip(!process.env.DOCKER_HOST && process.env.CI !== "true", "needs the engine of .ci/test-docker.sh");
  expect(await example("redis-integration", [], { REDIS_IMAGE: "sandport-test/redis" })).toMatch(/pass 1\b/);
}, 300_000);

test.concurrent("the terminal example answers a prompt", async () => {
  expect(await example("terminal")).toBe("You said yes on a terminal of 30 100\n");
}, 300_000);

test.concurrent("the preview example reaches a server that declared no port", async () => {
  expect(await example("preview")).toMatch(/^fetch: 200 <h1>Hello<\/h1>\nhttp:\/\/127.0.0.1:\d+: <h1>Hello<\/h1>\n$/);
}, 300_000);

test.concurrent("the chart example sums a table and draws it", async ({ skip }) => {
  const missing = missingFromPython("matplotlib", "pandas");
  skip(missing !== undefined && process.env.CI !== "true", `needs ${missing}`);
  expect(await example("chart")).toBe("{'Lima': 5, 'Oslo': 7}\n");
  expect(await readFile(join(apps[0].folder, "chart.png"), "latin1")).toMatch(/^\x89PNG/);
}, 300_000);
