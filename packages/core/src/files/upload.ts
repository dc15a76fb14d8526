import { createReadStream, lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { SandboxError } from "../errors/sandbox-error.ts";
import type { GuestFiles } from "../guest/guest.ts";
import { invalidInput } from "../validation/parse-input.ts";
import { type ArchiveEntry, archiveOf } from "./archive.ts";
import type { TransferOptions } from "./files.ts";
import { fromHost, hostError } from "./host-error.ts";
import { progressOf } from "./progress.ts";

// Small files are read synchronously, which is several times faster than the thread pool, with regular breaks.
const SMALL_FILE_BYTES = 256 * 1024;
const ENTRIES_PER_TURN = 200;

export async function upload(guest: GuestFiles, hostPath: string, to: string, options: TransferOptions): Promise<void> {
  const action = `upload ${JSON.stringify(hostPath)}`;
  try {
    const stats = statSync(hostPath);
    const mode = stats.mode & 0o777;
    if (stats.isFile()) {
      const content = contentOf(hostPath, stats.size, progressOf(options, stats.size));
      return await guest.write(to, fromHost(action, content), mode, options.signal);
    }
    if (!stats.isDirectory()) throw invalidInput(`Cannot ${action}: it is neither a file nor a folder.`);
    const entries: ArchiveEntry[] = [];
    await walk(hostPath, "", options.filter, entries);
    const count = progressOf(
      options,
      entries.reduce((bytes, entry) => bytes + entry.size, 0),
    );
    await guest.unpack(to, fromHost(action, archiveOf(withContent(hostPath, entries, count))), mode, options.signal);
  } catch (error) {
    throw hostError(action, error);
  }
}

/** Sockets, pipes and devices have no content to copy, and are left out. */
async function walk(
  root: string,
  folder: string,
  filter: TransferOptions["filter"],
  entries: ArchiveEntry[],
): Promise<void> {
  for (const name of readdirSync(join(root, folder)).sort()) {
    const path = folder + name;
    if (filter?.(path) === false) continue;
    if (entries.length % ENTRIES_PER_TURN === 0) await setImmediate();
    const stats = lstatSync(join(root, path));
    const entry = { path, mode: stats.mode & 0o777, mtime: stats.mtime, size: 0 };
    if (stats.isFile()) entries.push({ ...entry, size: stats.size });
    else if (stats.isSymbolicLink())
      entries.push({ ...entry, type: "SymbolicLink", linkpath: readlinkSync(join(root, path)) });
    else if (stats.isDirectory()) {
      entries.push({ ...entry, path: `${path}/`, type: "Directory" });
      await walk(root, `${path}/`, filter, entries);
    }
  }
}

async function* withContent(
  root: string,
  entries: ArchiveEntry[],
  count: (bytes: number) => void,
): AsyncGenerator<ArchiveEntry> {
  for (const [index, entry] of entries.entries()) {
    if (index % ENTRIES_PER_TURN === 0) await setImmediate();
    yield entry.type ? entry : { ...entry, content: contentOf(join(root, entry.path), entry.size, count) };
  }
}

async function* contentOf(path: string, size: number, count: (bytes: number) => void): AsyncGenerator<Uint8Array> {
  const chunks =
    size <= SMALL_FILE_BYTES ? [readFileSync(path)] : createReadStream(path, { highWaterMark: 1024 * 1024 });
  let left = size;
  for await (const chunk of chunks as AsyncIterable<Buffer>) {
    left -= chunk.length;
    if (left < 0) break;
    yield chunk;
    count(chunk.length);
  }
  if (left !== 0) {
    throw new SandboxError("CONFLICT", `${JSON.stringify(path)} changed while it was uploaded.`, {
      effect: "none",
      retryable: true,
    });
  }
}
