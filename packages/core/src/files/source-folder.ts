import { lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { TransferOptions } from "../api/files.ts";
import type { ArchiveEntry } from "../formats/archive.ts";
import { decodeName, hostName } from "../formats/file-name.ts";
import { usableMode } from "./checked-entries.ts";
import { excludedBy } from "./exclusions.ts";
import { GitIgnores, strayRepositoryWarning } from "./git.ts";
import type { Warn } from "./warnings.ts";

/** Synchronous calls are several times faster than the thread pool. This many go between two breaks. */
export const ENTRIES_PER_TURN = 200;

export interface SourceEntry extends ArchiveEntry {
  /** How much of a file takes no room on disk. */
  readonly holeBytes?: number;
}

/** What an upload takes of a host folder, without content. Sockets, pipes and devices have none, and are left out. */
export async function sourceEntries(root: string, options: TransferOptions, warn: Warn): Promise<SourceEntry[]> {
  const entries: SourceEntry[] = [];
  const isExcluded = excludedBy(options.exclude);
  async function walk(folder: string, outer: GitIgnores | undefined): Promise<void> {
    const names = unlessGone(() => readdirSync(hostName(join(root, folder)), "buffer")) ?? [];
    const git = outer?.within(folder);
    for (const name of names.map(decodeName).sort()) {
      const path = folder + name;
      if (isExcluded(path) || options.filter?.(path) === false) continue;
      if (entries.length % ENTRIES_PER_TURN === 0) await setImmediate();
      const entry = unlessGone(() => describe(root, path));
      if (!entry || git?.ignores(entry.type === "Directory" ? `${path}/` : path)) continue;
      entries.push(entry);
      if (entry.type === "Directory") await walk(`${path}/`, git);
      const warning = name === ".git" && !entry.type && unlessGone(() => strayRepositoryWarning(root, path));
      if (warning) warn("upload", warning);
    }
  }
  await walk("", options.gitignore ? await GitIgnores.above(root) : undefined);
  return entries;
}

function describe(root: string, path: string): SourceEntry | undefined {
  const file = hostName(join(root, path));
  const stats = lstatSync(file);
  const entry = { path, mode: modeOf(stats), mtime: stats.mtime, size: 0 };
  if (stats.isFile()) return { ...entry, size: stats.size, holeBytes: stats.size - stats.blocks * 512 };
  if (stats.isDirectory()) return { ...entry, type: "Directory" };
  if (!stats.isSymbolicLink()) return undefined;
  const target = decodeName(readlinkSync(file, "buffer"));
  return { ...entry, type: "SymbolicLink", linkpath: isWindows() ? target.replaceAll("\\", "/") : target };
}

/** Windows has no modes. It says 666 of everything, or 444, which on a folder does not mean read-only. */
export function modeOf(stats: Stats): number {
  if (!isWindows()) return usableMode(stats.mode, stats.isDirectory());
  return stats.isDirectory() ? 0o755 : stats.mode & 0o755;
}

/** Files come and go while a folder is copied. */
export function unlessGone<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (error instanceof Error && "code" in error && (error.code === "ENOENT" || error.code === "ENOTDIR"))
      return undefined;
    throw error;
  }
}

function isWindows(): boolean {
  return process.platform === "win32";
}
