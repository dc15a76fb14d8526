import { closeSync, fstatSync, openSync, read, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";
import type { TransferOptions } from "../api/files.ts";
import { invalidInput, unsupported } from "../api/parse-input.ts";
import { SandboxError, throwIfAborted } from "../api/sandbox-error.ts";
import type { GuestFiles } from "../driver/guest.ts";
import { type ArchiveEntry, archiveOf } from "../formats/archive.ts";
import { hostName } from "../formats/file-name.ts";
import { HOLE_BYTES, LARGE_FILE_BYTES, zeros } from "../formats/holes.ts";
import { fromHost, hostError } from "./host-error.ts";
import { progressOf } from "./progress.ts";
import { ENTRIES_PER_TURN, modeOf, type SourceEntry, sourceEntries, unlessGone } from "./source-folder.ts";
import { tornWarning, type Warn } from "./warnings.ts";

const SMALL_FILE_BYTES = 256 * 1024;
const CHUNK_BYTES = 1024 * 1024;
const TRIES_OF_A_SHRINKING_FILE = 3;
/** How many bytes of holes are sent as zeros to a guest that cannot make holes. */
const FILLED_HOLES_BYTES = 256 * 1024 * 1024;

interface Reading {
  readonly signal: AbortSignal | undefined;
  count(bytes: number): void;
}

export async function upload(
  guest: GuestFiles,
  hostPath: string,
  to: string,
  options: TransferOptions,
  warn: Warn,
): Promise<void> {
  const action = `upload ${JSON.stringify(hostPath)}`;
  const { signal } = options;
  try {
    const stats = statSync(hostPath);
    const mode = modeOf(stats);
    if (stats.isFile()) {
      const content = wholeFile(hostPath, { signal, count: progressOf(options, stats.size) });
      return await guest.write(to, fromHost(action, content), mode, signal);
    }
    if (!stats.isDirectory()) throw invalidInput(`Cannot ${action}: it is neither a file nor a folder.`);
    const listed = await sourceEntries(hostPath, options, warn);
    const total = listed.reduce((bytes, entry) => bytes + entry.size, 0);
    const entries = (): AsyncIterable<ArchiveEntry> =>
      withContent(hostPath, listed, { signal, count: progressOf(options, total) }, warn);
    const root: ArchiveEntry = { path: ".", type: "Directory", mode, size: 0 };
    if (await sentWithHoles(listed, () => guest.writeFolder?.(to, after(root, entries()), signal))) return;
    await guest.unpack(to, fromHost(action, archiveOf(entries())), mode, signal);
  } catch (error) {
    throw hostError(action, error);
  }
}

/** One tar takes the fewest requests, so the other way is only for a folder that has holes to keep. */
async function sentWithHoles(entries: readonly SourceEntry[], send: () => Promise<void> | undefined): Promise<boolean> {
  const sparse = entries.filter(({ size, holeBytes = 0 }) => size > LARGE_FILE_BYTES && holeBytes >= HOLE_BYTES);
  if (sparse.length === 0) return false;
  try {
    const sending = send();
    await sending;
    if (sending) return true;
  } catch (error) {
    if (!SandboxError.is(error, "UNSUPPORTED")) throw error;
  }
  if (sparse.reduce((bytes, { holeBytes = 0 }) => bytes + holeBytes, 0) <= FILLED_HOLES_BYTES) return false;
  const name = JSON.stringify(sparse.reduce((a, b) => (b.size > a.size ? b : a)).path);
  throw unsupported(`This sandbox's guest would fill the holes in ${name}. Exclude that file, or use a new sandbox.`);
}

async function* after<T>(first: T, rest: AsyncIterable<T>): AsyncGenerator<T> {
  yield first;
  yield* rest;
}

/** A file that shrinks after its size has been sent is filled up with zeros, and then sent again as it is now. */
async function* withContent(
  root: string,
  entries: readonly SourceEntry[],
  reading: Reading,
  warn: Warn,
): AsyncGenerator<ArchiveEntry> {
  for (const [index, entry] of entries.entries()) {
    if (index % ENTRIES_PER_TURN === 0) await setImmediate();
    if (entry.type) {
      yield entry;
      continue;
    }
    let torn = false;
    const fillUp = (missing: number): Iterable<Uint8Array> => {
      torn = true;
      return zeros(missing);
    };
    for (let tries = 0; tries === 0 || (torn && tries < TRIES_OF_A_SHRINKING_FILE); tries++) {
      const file = unlessGone(() => openSync(hostName(join(root, entry.path)), "r"));
      if (file === undefined) break;
      try {
        torn = false;
        yield { ...entry, ...contentOf(file, reading, fillUp) };
      } finally {
        closeSync(file);
      }
    }
    if (torn) warn("upload", tornWarning(entry.path));
  }
}

async function* wholeFile(path: string, reading: Reading): AsyncGenerator<Uint8Array> {
  const refuse = (): never => {
    const message = `${JSON.stringify(path)} shrank while it was uploaded. Upload it again.`;
    throw new SandboxError("CONFLICT", message, { effect: "none", retryable: true });
  };
  const file = openSync(path, "r");
  try {
    yield* contentOf(file, reading, refuse).content;
  } finally {
    closeSync(file);
  }
}

/** An open file's bytes, up to the size that it has now. `onShrunk` gives what stands in for those that go missing. */
function contentOf(
  file: number,
  { signal, count }: Reading,
  onShrunk: (missing: number) => Iterable<Uint8Array>,
): { size: number; content: AsyncIterable<Uint8Array> } {
  const { size } = fstatSync(file);
  const small = size <= SMALL_FILE_BYTES ? readFileSync(file) : undefined;
  async function* content(): AsyncGenerator<Uint8Array> {
    if (small) {
      yield small;
      return count(small.length);
    }
    for (let at = 0; at < size; ) {
      throwIfAborted(signal);
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - at));
      const { bytesRead } = await promisify(read)(file, chunk, 0, chunk.length, at);
      if (bytesRead === 0) return yield* onShrunk(size - at);
      yield chunk.subarray(0, bytesRead);
      count(bytesRead);
      at += bytesRead;
    }
  }
  return { size: small?.length ?? size, content: content() };
}
