import assert from "node:assert/strict";
import { cp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ROOT } from "../../scripts/repository.ts";

/** Saves the README's first example as readme.mjs, with no transpiler, beside the project that it uploads. */
export async function pasteReadmeExample(folder: string): Promise<void> {
  const [, block] = /```(?:ts|js)\n([\s\S]*?)```/.exec(await readFile(join(ROOT, "README.md"), "utf8")) ?? [];
  assert.ok(block, "The README has no example.");
  await writeFile(join(folder, "readme.mjs"), block);
  await cp(join(ROOT, "examples/project"), join(folder, "examples/project"), { recursive: true });
}
