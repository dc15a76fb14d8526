import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { startAwsEmulator, startGcpEmulator } from "@sandport/emulators";
import { awsEmulatorEnv, gcpEmulatorEnv } from "@sandport/emulators/internal";
import { describe, expect, test } from "vitest";
import { until } from "../suite/checks.ts";
import { families } from "../targets/index.ts";
import { ROOT } from "./bundle.ts";
import { chooseTargets } from "./choose.ts";
import { describeFailure, matrix } from "./report.ts";
import { titleOf } from "./target.ts";

/** In a process group of its own, as under a terminal. */
function runner(args: string[], env: object = {}) {
  const child = spawn(process.execPath, ["--import", "tsx", "conformance/src/runner/main.ts", ...args], {
    cwd: ROOT,
    detached: true,
    env: { ...process.env, SANDPORT_CONFORMANCE: undefined, ...env },
  });
  const ended = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]);
  return { pid: child.pid as number, ended: ended.then(([[code], stdout, stderr]) => ({ code, stdout, stderr })) };
}

async function gcpAccount() {
  const emulator = await startGcpEmulator();
  return { emulator, env: await gcpEmulatorEnv(emulator), [Symbol.asyncDispose]: () => emulator.close() };
}

async function awsAccount(options?: object) {
  const emulator = await startAwsEmulator(options);
  return { emulator, env: await awsEmulatorEnv(emulator), [Symbol.asyncDispose]: () => emulator.close() };
}

const chosen = (...words: string[]) => chooseTargets(Object.values(families).flat(), words, false).map(titleOf);

test("a word chooses a cloud, a provider or a column", () => {
  expect(chosen("gcp")).toEqual(["gcp:shell", "gcp:agent", "gcp:plain-agent"]);
  expect(chosen("gcp:agent", "local").map((title) => title.split("/")[0])).toEqual(
    expect.arrayContaining(["gcp:agent", "local:namespaces"]),
  );
  expect(chosen("all")).toEqual(expect.arrayContaining(chosen("gcp", "aws", "local:docker")));
  expect(() => chosen("azure")).toThrow(/no provider "azure".*gcp:shell/s);
});

test("a failure shows the contract's line, what happened, and its place in the matrix", () => {
  const failed = {
    id: "D5",
    title: "t",
    state: "failed",
    durationMs: 1,
    detail: "no\nRequests: start",
    notes: [],
  } as const;
  expect(describeFailure("gcp:shell", failed)).toMatch(/Contract: .*ran nothing and never will.*no\s+Requests: start/s);
  const cases = [failed, { ...failed, state: "passed" as const }];
  expect(matrix([{ column: "gcp:shell", evidence: "emulated", errors: [], cases, seconds: 1 }])).toMatch(
    /\| gcp:shell \| emulated \| 1\/2 FAIL \|/,
  );
});

describe.runIf(process.platform === "linux").concurrent("the command", { timeout: 600_000 }, () => {
  test.for([
    ["--only D99", 'no line "D99"'],
    ["--concurrency 0", "whole number"],
    ["--provider gcp:shell --live --budgets slowMs=1", "slowMs"],
  ])("refuses %s", async ([args, words]) => {
    const { code, stderr } = await runner(args.split(" "), { SANDPORT_GCP_ENDPOINT: "http://127.0.0.1:9" }).ended;
    expect([code, stderr]).toEqual([2, expect.stringContaining(words)]);
  });

  test("with --live, tells a gone sandbox from a live one where every id reads as running", async () => {
    await using cloud = await awsAccount({ runtime: "agent-runtime" });
    const args = ["--provider=aws:agent-runtime", "--live", "--first", "--only=L5,L9", "--concurrency=1"];
    const { code, stdout } = await runner(args, cloud.env).ended;
    expect(stdout).toMatch(/concurrency 1.*\naws:agent-runtime \(real\): 2 passed, 0 failed.*Clean-up: done.\n```\n$/s);
    expect([code, cloud.emulator.sandboxIds()]).toEqual([0, []]);
  });

  test("with --live, shows no secret, even one that the service says back", async ({ onTestFinished }) => {
    const secretKey = "Planted/secret+key0123456789abcdefghijkl";
    const said: string[] = [];
    const service = createServer(({ url, headers }, response) => {
      const { authorization, "x-amz-security-token": session } = headers;
      const message = `Refused ${session} ${authorization} ${secretKey} planted phrase ${url}`;
      said.push(message);
      response.writeHead(400, { "content-type": "application/json", "x-amzn-errortype": "ValidationException" });
      response.end(JSON.stringify({ message, error: { code: 400, status: "INVALID_ARGUMENT", message } }));
    }).listen(0, "127.0.0.1");
    await once(service, "listening");
    const folder = await mkdtemp(join(tmpdir(), "sandport-"));
    onTestFinished(() => rm(folder, { recursive: true }).finally(() => service.close()));
    const keys = `aws_access_key_id=AKIAPLANTEDPLANTED\naws_secret_access_key=${secretKey}`;
    await writeFile(join(folder, "keys"), `[default]\n${keys}\naws_session_token=Planted0session0token0text\n`);
    const endpoint = `http://127.0.0.1:${service.address().port}`;

    const args = ["--provider=gcp:agent,aws:code-interpreter", "--live", "--first", "--only=L1"];
    const { code, stdout, stderr } = await runner(args, {
      ...{ AWS_PROFILE: undefined, AWS_ACCESS_KEY_ID: undefined, AWS_SHARED_CREDENTIALS_FILE: join(folder, "keys") },
      ...{ SANDPORT_AWS_ENDPOINT: endpoint, SANDPORT_AWS_REGION: "us-east-1", SANDPORT_GCP_ENDPOINT: endpoint },
      ...{ SANDPORT_GCP_PROJECT: "planted-project", SANDPORT_GCP_ACCESS_TOKEN: "planted-token" },
      ...{ SANDPORT_GCP_IMAGE: "us-docker.pkg.dev/planted-project/a/b", UNRELATED: "planted phrase" },
    }).ended;
    for (const secret of ["AKIAPLANTED", "Planted0session", "planted-token", "planted-project"]) {
      expect(said.join()).toContain(secret);
    }
    const [, report] = stdout.split("paste this:");
    expect(report).toMatch(/gcp:agent \(real\).*FAILED.*Refused.*aws:code-interpreter \(real\).*FAILED.*Refused/s);
    expect(stdout + stderr).not.toMatch(/planted/i);
    expect(code).toBe(1);
  });

  test("with --live, runs the chosen lines on the account, reports as JSON, and leaves nothing", async () => {
    await using cloud = await gcpAccount();
    const args = ["--provider=gcp:shell", "--live", "--only", "V5,P2", "--json", "--budgets", "readyMs=400000"];
    const { code, stdout, stderr } = await runner(args, cloud.env).ended;
    expect(stderr).toMatch(/^This run uses your real account.*gcp:shell: 3 of 3 cases.*readyMs 400000/s);
    const skipped = { id: "P2", state: "skipped", detail: 'no "mounts" capability' };
    const { columns, ...totals } = JSON.parse(stdout);
    expect([code, totals]).toMatchObject([0, { ok: true, passed: 1, failed: 0, skipped: 2 }]);
    expect(columns[0].cases).toContainEqual(expect.objectContaining(skipped));
    expect(cloud.emulator.requests.map(({ operation }) => operation)).toContain("create");
    expect(cloud.emulator.sandboxIds()).toEqual([]);
  });

  test.for([
    ["gcp:shell", gcpAccount],
    ["aws:code-interpreter", awsAccount],
  ] as const)("with --live, cleans up %s after Ctrl-C", async ([provider, account]) => {
    await using cloud = await account();
    // As in a new clone, what the clean-up imports has still to be compiled.
    const env = { ...cloud.env, TSX_DISABLE_CACHE: "1" };
    const run = runner([`--provider=${provider}`, "--live", "--only", "K7,C9,L8", "--concurrency=8"], env);
    await until("several sandboxes exist", () => cloud.emulator.sandboxIds().length >= 4, 500_000);
    process.kill(-run.pid, "SIGINT");
    const stdout = expect.stringContaining("The run was interrupted.\nClean-up: done.");
    expect(await run.ended).toMatchObject({ code: 130, stdout });
    expect(cloud.emulator.sandboxIds()).toEqual([]);
  });
});
