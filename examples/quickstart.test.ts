import { execFile } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { packedInstall } from "../tests/support/packed.ts";
import { pasteReadmeExample } from "../tests/support/readme-example.ts";

const root = join(import.meta.dirname, "..");

test("npm start runs the project's tests, times out a tree, and downloads the report", async () => {
  const report = join(root, "out/report.json");
  rmSync(report, { force: true });
  const { stdout } = await promisify(execFile)("npm", ["start"], {
    cwd: root,
    env: { ...process.env, FORCE_COLOR: "0" },
  });
  expect(stdout).toMatch(/pass 2.*exit code: 0/s);
  expect(stdout).toContain("timed-out { signals: [ 'SIGTERM' ], ended: 3, survivors: 0 }");
  expect(JSON.parse(readFileSync(report, "utf8"))).toEqual({ run: 1, once: 2, and: 1, only: 1 });
});

test("the README's first example runs as it is pasted into an .mjs file", { timeout: 600_000 }, async () => {
  await using app = await packedInstall({ peers: false });
  await pasteReadmeExample(app.folder);
  const env = { PATH: process.env.PATH, SANDPORT_HOME: join(app.folder, "home") };
  const { stdout } = await promisify(execFile)(process.execPath, ["readme.mjs"], { cwd: app.folder, env });
  expect(stdout).toMatch(/pass 2.*exit code: 0.*timed-out/s);
});

test("the README shows this code", () => {
  expect(readFileSync(join(root, "README.md"), "utf8")).toContain(
    readFileSync(join(root, "examples/quickstart.ts"), "utf8"),
  );
});
