import { execFile, spawnSync } from "node:child_process";
import { cp, readFile, symlink } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { packedInstall } from "../../tests/support/packed.ts";
import { cases } from "./cases/index.ts";
import { conformance } from "./index.ts";
import { ROOT } from "./runner/bundle.ts";

const EXAMPLE = join(ROOT, "examples/bubblewrap-provider");

test("the example driver is under 100 lines", async () => {
  expect((await readFile(join(EXAMPLE, "bubblewrap.ts"), "utf8")).split("\n").length).toBeLessThan(100);
});

test("the example driver passes the packed package's suite", { timeout: 1_200_000 }, async ({ skip }) => {
  skip(Boolean(spawnSync("bwrap", ["--version"]).error) && process.env.CI !== "true", "needs bubblewrap");
  await using app = await packedInstall();
  await cp(EXAMPLE, app.folder, { recursive: true });
  await symlink(join(ROOT, "node_modules/tsx"), join(app.folder, "node_modules/tsx"));
  const vitest = [join(ROOT, "node_modules/vitest/vitest.mjs"), "run", "--reporter=json", "--outputFile=report.json"];
  await promisify(execFile)(process.execPath, vitest, { cwd: app.folder, env: { PATH: process.env.PATH } }).catch(
    String,
  );

  const report = JSON.parse(await readFile(join(app.folder, "report.json"), "utf8"));
  const [file] = report.testResults;
  const failed = file.assertionResults.filter(({ status }) => status === "failed");
  expect([file.message, ...failed.map((one) => `${one.title}: ${one.failureMessages}`)]).toEqual([""]);
  const applicable = cases.filter(({ needs = [] }) => needs.every((capability) => capability === "list"));
  expect(report).toMatchObject({ success: true, numPassedTests: applicable.length });
});

test.each([
  [{ module: "./provider.js" }, /new URL/],
  [{ module: "provider", only: ["Z9"] }, /only.*line of the contract/],
  [{}, /settings\.module/],
])("conformance refuses %j", (settings, message) => {
  const provider = () => expect.fail("no provider is made");
  expect(() => conformance(provider, settings as never)).toThrow(message);
});
