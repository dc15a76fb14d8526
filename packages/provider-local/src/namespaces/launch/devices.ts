import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const DEVICES = ["null", "zero", "full", "random", "urandom", "tty"].map((name) => `/dev/${name}`);

const DEVICE_LINKS = {
  fd: "/proc/self/fd",
  stdin: "/proc/self/fd/0",
  stdout: "/proc/self/fd/1",
  stderr: "/proc/self/fd/2",
  ptmx: "pts/ptmx",
};

/** A place to mount each device. */
export function writeDeviceFiles(root: string): void {
  for (const device of DEVICES) writeFileSync(join(root, device), "");
}

/** For a launcher that makes no /dev of its own. */
export function writeDevFolder(root: string): void {
  writeDeviceFiles(root);
  for (const name of ["pts", "shm"]) mkdirSync(join(root, "dev", name));
  for (const [name, target] of Object.entries(DEVICE_LINKS)) symlinkSync(target, join(root, "dev", name));
}
