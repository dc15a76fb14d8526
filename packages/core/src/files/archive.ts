import { pipeline, Readable, type Transform } from "node:stream";
import { createGunzip, createGzip } from "node:zlib";
import { invalidInput } from "../api/parse-input.ts";
import { messageOf, SandboxError } from "../api/sandbox-error.ts";
import { type ArchiveEntry, archiveOf } from "../formats/archive.ts";
import { CUT_SHORT, readArchive } from "../formats/archive-reader.ts";
import { ByteReader } from "../formats/byte-reader.ts";
import { checkedEntries } from "./checked-entries.ts";

const CHUNK_BYTES = 256 * 1024;
const OTHER_FORMATS: Readonly<Record<string, string>> = {
  "504b0304": "zip",
  fd377a58: "xz",
  "28b52ffd": "zstd",
  "425a6839": "bzip2",
};

/** A gzipped tar, with names as `tar -C folder .` gives them. */
export function compressedArchive(entries: AsyncIterable<ArchiveEntry>): AsyncGenerator<Uint8Array> {
  async function* named(): AsyncGenerator<ArchiveEntry> {
    for await (const entry of entries) {
      const path = entry.path === "." ? "./" : `./${entry.path}${entry.type === "Directory" ? "/" : ""}`;
      yield { ...entry, path, ...(entry.type === "Link" && { linkpath: `./${entry.linkpath}` }) };
    }
  }
  return through(() => createGzip({ level: 3, chunkSize: CHUNK_BYTES }), archiveOf(named()));
}

/** The entries of a caller's tar, gzipped or not. They end only if all of it was sound. */
export function entriesIn(archive: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncGenerator<ArchiveEntry> {
  return checkedEntries(readArchive(decompressed(archive), badArchive), badArchive);
}

async function* decompressed(archive: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const input = new ByteReader(archive);
  try {
    const start = await input.exactly(4);
    input.putBack(start);
    const magic = start.toString("hex");
    if (start.length === 0) throw badArchive("it is empty");
    if (OTHER_FORMATS[magic]) throw badArchive(`it is ${OTHER_FORMATS[magic]}, and must be a tar, gzipped or not`);
    yield* magic.startsWith("1f8b")
      ? through(() => createGunzip({ chunkSize: CHUNK_BYTES }), input.rest())
      : input.rest();
  } catch (error) {
    if (SandboxError.is(error)) throw error;
    const isCut = error instanceof Error && "code" in error && error.code === "Z_BUF_ERROR";
    throw badArchive(isCut ? CUT_SHORT : `its gzip is damaged (${messageOf(error)})`);
  } finally {
    await input.close();
  }
}

/** Reads nothing until it is read itself. */
async function* through(transform: () => Transform, source: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  // A failure reaches the reader of the last stream.
  yield* pipeline(Readable.from(inChunks(source), { objectMode: false }), transform(), () => {});
}

/** Copies, since a source may reuse its buffer, and joins, since zlib takes a trip to another thread for each chunk. */
async function* inChunks(source: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const input = new ByteReader(source);
  try {
    while (!(await input.atEnd())) yield await input.exactly(CHUNK_BYTES);
  } finally {
    await input.close();
  }
}

function badArchive(problem: string): SandboxError {
  return invalidInput(`Cannot extract the archive: ${problem}. Nothing was changed.`);
}
