import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { helperEnv } from "../launch/host-programs.ts";

/** For a tree that a sandbox wrote and no longer runs in. Unlike `fs.rm`, it copes with any depth, name and mode. */
export async function removeTree(path: string): Promise<void> {
  const script = 'rm -rf "$0" 2>/dev/null || { chmod -R u+rwx "$0" 2>/dev/null; rm -rf "$0"; }';
  await promisify(execFile)("/bin/sh", ["-c", script, path], { env: helperEnv(), cwd: "/" });
}
