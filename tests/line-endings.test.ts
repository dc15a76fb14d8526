import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { filesUnder, ROOT } from "../scripts/repository.ts";

const scripts = filesUnder("packages").filter((path) => path.endsWith(".sh"));

/** The scripts that have a CR after git has checked them out as it does on Windows. */
function spoiledBy(attributes: string[]): string[] {
  const folder = mkdtempSync(join(tmpdir(), "sandport-checkout-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const path of [...attributes, ...scripts]) cpSync(join(ROOT, path), join(folder, path));
  const settings = { cwd: folder, env: { PATH: process.env.PATH }, stdio: "pipe" } as const;
  for (const command of ["init", "add .", "checkout-index --all --prefix=copy/"]) {
    execFileSync("git", ["-c", "core.autocrlf=true", ...command.split(" ")], settings);
  }
  return scripts.filter((path) => readFileSync(join(folder, "copy", path)).includes("\r"));
}

test("a checkout with core.autocrlf=true has shell that can run, thanks to .gitattributes", () => {
  expect(spoiledBy([".gitattributes"])).toEqual([]);
  expect(spoiledBy([])).not.toEqual([]);
});
