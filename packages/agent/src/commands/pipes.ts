import { execFileSync } from "node:child_process";
import { constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const PIPES_PER_BATCH = 16;

export interface Pipe {
  readonly readEnd: number;
  readonly writeEnd: number;
}

const spare: Pipe[] = [];
let hasMkfifo = true;

/**
 * Node's own "pipes" are sockets, on which `echo >/dev/stderr` fails. Real ones take the image's mkfifo, so they are
 * made in batches. Undefined where there is none to be had.
 */
export function takePipe(): Pipe | undefined {
  // In memory if it can be, since a command may fill the disk or remove /tmp.
  for (const parent of ["/dev/shm", tmpdir()]) if (spare.length === 0 && hasMkfifo) makeBatch(parent);
  return spare.pop();
}

function makeBatch(parent: string): void {
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(parent, "sandport-agent-"));
    const paths = Array.from({ length: PIPES_PER_BATCH }, (_, index) => `${folder}/${index}`);
    execFileSync("mkfifo", paths, { stdio: "ignore" });
    for (const path of paths) {
      const readEnd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      spare.push({ readEnd, writeEnd: openSync(path, constants.O_WRONLY) });
    }
  } catch (error) {
    const { code, path } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" && path === "mkfifo") hasMkfifo = false;
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
