import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Sandbox } from "sandport";

export const ECHO = ["sh", "-c", "echo hi"] as const;

export async function echoIn(box: Sandbox): Promise<void> {
  const { stdout, exitCode } = await box.run("echo hi");
  assert.deepEqual({ stdout, exitCode }, { stdout: "hi\n", exitCode: 0 });
}

/** The floor: the same command with no sandbox. */
export async function echoOnHost(shell = "sh", script = "echo hi"): Promise<void> {
  // With a socket for its input, as Node's pipes are, bash would first run the user's .bashrc.
  const child = spawn(shell, ["-c", script], { stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
  assert.deepEqual([stdout, code], ["hi\n", 0]);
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
