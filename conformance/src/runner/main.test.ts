import { spawn } from "node:child_process";
import { once } from "node:events";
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

async function awsAccount() {
  const emulator = await startAwsEmulator();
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
  test("refuses a line that the contract lacks", async () => {
    const { code, stderr } = await runner(["--only", "D99"]).ended;
    expect([code, stderr]).toEqual([2, expect.stringContaining('no line "D99"')]);
  });

  test("with --live, runs the chosen lines on the account, reports as JSON, and leaves nothing", async () => {
    await using cloud = await gcpAccount();
    const args = ["--provider=gcp:shell", "--live", "--only", "V5,L14", "--json"];
    const { code, stdout, stderr } = await runner(args, cloud.env).ended;
    expect(stderr).toMatch(/^This run uses your real account.*gcp:shell: 3 of 3 cases/s);
    const skipped = { id: "L14", state: "skipped", detail: 'no "pause" capability' };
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
    const run = runner([`--provider=${provider}`, "--live", "--only", "K7,C9,L8"], env);
    await until("several sandboxes exist", () => cloud.emulator.sandboxIds().length >= 4, 500_000);
    process.kill(-run.pid, "SIGINT");
    expect(await run.ended).toMatchObject({ code: 130, stderr: expect.stringContaining("Removed what the run made") });
    expect(cloud.emulator.sandboxIds()).toEqual([]);
  });
});
