import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const [major, minor] = process.versions.node.split(".").map(Number);
const newEnough = major > 22 || (major === 22 && minor >= 13);
const node = process.env.SANDPORT_TEST_NODE22 || (newEnough ? process.execPath : undefined);
const missing = "these frameworks need Node 22.13 or later: set SANDPORT_TEST_NODE22 to such a binary";
const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

test("the AI SDK, OpenAI Agents and Mastra suites pass on Node 22", { timeout: 600_000 }, async ({ skip, signal }) => {
  if (!node && process.env.CI === "true") throw new Error(missing);
  if (!node) return skip(missing);
  const args = [path("../../../node_modules/vitest/vitest.mjs"), "run", "-c", path("../vitest.node22.config.ts")];
  const { error, output } = await new Promise<{ error: Error | null; output: string }>((resolve) => {
    execFile(node, args, { env: { ...process.env, NO_COLOR: "1" }, signal }, (error, stdout, stderr) =>
      resolve({ error, output: stdout + stderr }),
    );
  });
  expect(error, output).toBeNull();
  expect(output).toMatch(/Test Files +3 passed \(3\)/);
});
