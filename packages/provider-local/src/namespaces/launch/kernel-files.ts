import { existsSync, lstatSync, readdirSync } from "node:fs";

/** It names the caller's keys, so a launcher that closes the keyrings shows a blank file in its place. */
export const KEY_LIST = "/proc/keys";

/**
 * What must be read-only in a sandbox's /proc, where processes write to their own folders. Root owns all the rest, and
 * needs no capability to change a setting there, or a mode for the whole host.
 */
export function kernelFiles(): string[] {
  if (process.getuid?.() !== 0) return ["/proc/sys", KEY_LIST].filter((path) => existsSync(path));
  // Names alone: asked for types, Node looks at each process too, and fails if one has just ended.
  return readdirSync("/proc")
    .filter((name) => !/^\d+$/.test(name))
    .map((name) => `/proc/${name}`)
    .filter((path) => !lstatSync(path).isSymbolicLink());
}
