import { closeSync, fchmodSync, ftruncateSync, futimesSync, openSync, renameSync, rmSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import { type ArchiveEntry, chunksOf } from "../formats/archive.ts";
import { hostName } from "../formats/file-name.ts";
import { dataOf } from "../formats/holes.ts";
import { randomId } from "../formats/random-id.ts";

/** Makes a file where nothing is, so that no link is followed. Runs of zeros become holes. A failure leaves no part. */
export async function createFile(path: string, entry: ArchiveEntry, count: (bytes: number) => void): Promise<void> {
  let received = 0;
  async function* content(): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunksOf(entry)) {
      yield chunk;
      received += chunk.length;
      count(chunk.length);
    }
  }
  // Synchronous calls are several times faster than the thread pool, and the source gives the breaks.
  const file = openSync(hostName(path), "wx", 0o600);
  try {
    let end = 0;
    for await (const { offset, bytes } of dataOf({ ...entry, content: content() })) {
      for (end = offset; end < offset + bytes.length; ) end += writeSync(file, bytes, end - offset, undefined, end);
    }
    const size = entry.extents ? entry.size : received;
    if (end < size) ftruncateSync(file, size);
    fchmodSync(file, entry.mode);
    if (entry.mtime) futimesSync(file, entry.mtime, entry.mtime);
  } catch (error) {
    rmSync(hostName(path), { force: true });
    throw error;
  } finally {
    closeSync(file);
  }
}

/** What was there stays until the new file is whole. */
export async function replaceFile(path: string, entry: ArchiveEntry, count: (bytes: number) => void): Promise<void> {
  const draft = join(dirname(path), `.sandport-${randomId()}`);
  await createFile(draft, entry, count);
  try {
    renameSync(hostName(draft), hostName(path));
  } catch (error) {
    rmSync(hostName(draft));
    throw error;
  }
}
