import type { CommandEnd } from "../../api/command.ts";
import type { SandboxError } from "../../api/sandbox-error.ts";
import type { FolderQuery } from "../../driver/guest.ts";
import { type ArchiveEntry, chunksOf, contentBytes } from "../../formats/archive.ts";
import { CUT_SHORT, hostileArchive, readArchive } from "../../formats/archive-reader.ts";
import { ByteReader } from "../../formats/byte-reader.ts";
import { isText } from "../../formats/file-name.ts";
import { zeros } from "../../formats/holes.ts";
import { randomId } from "../../formats/random-id.ts";
import type { JobReader } from "../jobs/reader.ts";
import type { Link } from "../wire/link.ts";
import { pacedOutput } from "./paced-job.ts";
import { guestPattern } from "./patterns.ts";
import { refusal } from "./refusal.ts";
import { TarReport } from "./tar-report.ts";

/** The exit code with which `sp_file_archive` says that tar complained, though it went on to the end. */
const TAR_COMPLAINED = 75;
const TRIES_OF_A_SHRINKING_FILE = 3;

/** Only this much of the archive is missing: busybox's tar stops at a file that shrinks. */
class CutPart extends Error {}

/** A folder's entries. A file that shrinks under tar arrives filled up with zeros, and then once more, as it is now. */
export async function* readFolder(
  link: Link,
  reader: JobReader,
  path: string,
  { exclude, onTorn }: FolderQuery,
  signal: AbortSignal | undefined,
): AsyncGenerator<ArchiveEntry> {
  const torn = new Set<string>();
  const fail = (report: string): SandboxError =>
    refusal(`copy ${JSON.stringify(path)}`, report, { effect: "none", sandboxId: link.sandboxId });

  async function* entriesOf(only: string, patterns: readonly string[]): AsyncGenerator<ArchiveEntry> {
    const [marker, report] = [randomId(), new TarReport()];
    const onEnd = ({ ok, exitCode, status }: CommandEnd): void => {
      if (!ok && exitCode !== TAR_COMPLAINED) throw fail(report.firstLines || `the copy was ${status}`);
      if (!ok && report.problems) throw fail(report.problems);
    };
    const job = { action: "archive", args: [path, marker, only, ...patterns] } as const;
    const onStderr = (bytes: Uint8Array): void => report.add(bytes);
    const output = new ByteReader(
      pacedOutput(link, reader, { ...job, onStderr, onEnd, noRoom: () => fail("ENOSPC") }, signal),
    );
    try {
      for (let part = 0; !(await output.atEnd()); part++) yield* partOf(upTo(`${marker}.${part}.`, output), torn);
    } finally {
      await output.close();
    }
    for (const name of report.shrunk) torn.add(name);
  }

  yield* entriesOf(".", exclude.map(guestPattern));
  for (let tries = 1; tries < TRIES_OF_A_SHRINKING_FILE; tries++) {
    for (const name of [...torn].filter(isText)) yield* entriesOf(name, []);
  }
  for (const name of torn) onTorn(name.slice("./".length));
}

async function* partOf(tar: AsyncIterable<Uint8Array>, torn: Set<string>): AsyncGenerator<ArchiveEntry> {
  async function* filledUp(entry: ArchiveEntry): AsyncGenerator<Uint8Array> {
    let missing = contentBytes(entry);
    try {
      for await (const chunk of chunksOf(entry)) {
        missing -= chunk.length;
        yield chunk;
      }
    } catch (error) {
      if (!(error instanceof CutPart)) throw error;
      torn.add(entry.path);
      yield* zeros(missing);
    }
  }
  try {
    for await (const entry of readArchive(tar, (problem) =>
      problem === CUT_SHORT ? new CutPart() : hostileArchive(problem),
    )) {
      torn.delete(entry.path);
      yield entry.content ? { ...entry, content: filledUp(entry) } : entry;
    }
  } catch (error) {
    if (!(error instanceof CutPart)) throw error;
  }
}

/** The bytes before the marker. */
async function* upTo(marker: string, input: ByteReader): AsyncGenerator<Uint8Array> {
  for (let held: Buffer = Buffer.alloc(0); ; ) {
    const more = await input.upTo(Number.POSITIVE_INFINITY);
    if (more.length === 0) throw hostileArchive(CUT_SHORT);
    const bytes = held.length === 0 ? more : Buffer.concat([held, more]);
    const end = bytes.indexOf(marker);
    if (end >= 0) {
      input.putBack(bytes.subarray(end + marker.length));
      return yield bytes.subarray(0, end);
    }
    held = bytes.subarray(-marker.length);
    yield bytes.subarray(0, -marker.length);
  }
}
