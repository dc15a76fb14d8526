import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Sandbox } from "sandport";

export const ECHO = ["sh", "-c", "echo hi"] as const;

export async function echoIn(box: Sandbox): Promise<void> {
  const { stdout, exitCode } = await box.run("echo hi");
  assert.deepEqual({ stdout, exitCode }, { stdout: "hi\n", exitCode: 0 });
}

/** The floor: the same command with no sandbox. */
export async function echoOnHost(shell = "sh", script = "echo hi"): Promise<void> {
  assert.equal((await promisify(execFile)(shell, ["-c", script])).stdout, "hi\n");
}

/** Files of 1 KB, a hundred to a folder. */
export function makeTree(folder: string, files: number): string {
  for (let index = 0; index < files; index++) {
    const parent = join(folder, `part-${Math.floor(index / 100)}`);
    if (index % 100 === 0) mkdirSync(parent, { recursive: true });
    writeFileSync(join(parent, `file-${index}.txt`), randomBytes(512).toString("hex"));
  }
  return folder;
}

export async function countFiles(box: Sandbox, folder: string): Promise<number> {
  return Number((await box.run(`find ${folder} -type f -size +0 | wc -l`)).stdout);
}
