// Reads ustar, GNU and pax archives. The tar package's parser would drop files with holes, and merge names that are
// not UTF-8.
import { SandboxError } from "../api/sandbox-error.ts";
import { type ArchiveEntry, BLOCK_BYTES, contentBytes, type Extent, paddingAfter } from "./archive.ts";
import { ByteReader } from "./byte-reader.ts";
import { decodeName } from "./file-name.ts";

export const CUT_SHORT = "it was cut short";

/** Makes the error for a bad archive. */
export type Refuse = (problem: string) => Error;

/** For an archive that a sandbox made. */
export function hostileArchive(problem: string): SandboxError {
  return new SandboxError("UNEXPECTED_RESPONSE", `The sandbox's archive was refused: ${problem}.`, { effect: "none" });
}

const TYPES: Readonly<Record<string, ArchiveEntry["type"]>> = {
  "\0": "File",
  "0": "File",
  "7": "File",
  S: "File",
  "1": "Link",
  "2": "SymbolicLink",
  "5": "Directory",
  D: "Directory",
};
/** Devices, pipes, a volume's label and global pax records. */
const PASSED_OVER = "346Vg";
const LONGEST_RECORDS_BYTES = 1024 * 1024;
const MOST_EXTENTS = 1_000_000;
const END_BLOCK = Buffer.alloc(BLOCK_BYTES);

/** An archive's entries, with names as they are written. It ends only once a whole archive has been read. */
export async function* readArchive(
  source: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  refuse: Refuse,
): AsyncGenerator<ArchiveEntry> {
  const input = new ByteReader(source);
  try {
    yield* new ArchiveReader(input, refuse).entries();
    // A compressed source checks its sum at the very end.
    for await (const _ of input.rest());
  } finally {
    await input.close();
  }
}

class ArchiveReader {
  readonly #input: ByteReader;
  readonly #refuse: Refuse;
  /** Of the current entry's data. */
  #unread = 0;

  constructor(input: ByteReader, refuse: Refuse) {
    this.#input = input;
    this.#refuse = refuse;
  }

  async *entries(): AsyncGenerator<ArchiveEntry> {
    // What earlier headers say of the next entry, by its pax key.
    let records = new Map<string, string>();
    for (let first = true; ; first = false) {
      const header = await this.#bytes(BLOCK_BYTES);
      if (header.equals(END_BLOCK)) return;
      if (checksumOf(header) !== numberIn(header.subarray(148, 156)))
        throw this.#refuse(first ? "it is not a tar" : "a header in it is damaged");
      const flag = header.toString("latin1", 156, 157);
      const stored = this.#count(numberIn(header.subarray(124, 136)));
      if ("xLK".includes(flag)) {
        for (const [key, value] of await this.#records(flag, stored)) records.set(key, value);
        continue;
      }
      const length = flag === "5" ? 0 : this.#count(Number(records.get("size") ?? stored));
      this.#unread = length;
      if (!PASSED_OVER.includes(flag)) yield await this.#entry(header, flag, records);
      this.#unread += paddingAfter(length);
      for await (const _ of this.#data());
      records = new Map();
    }
  }

  async #entry(header: Buffer, flag: string, records: ReadonlyMap<string, string>): Promise<ArchiveEntry> {
    const prefix = header.toString("latin1", 257, 263) === "ustar\0" ? textIn(header.subarray(345, 500)) : "";
    const name = (prefix && `${prefix}/`) + textIn(header.subarray(0, 100));
    const path = records.get("GNU.sparse.name") ?? records.get("path") ?? name;
    const type = TYPES[flag] === "File" && path.endsWith("/") ? "Directory" : TYPES[flag];
    if (!type) throw this.#refuse(`${JSON.stringify(path)} is of a kind that is not known`);
    const mtime = new Date(1000 * Number(records.get("mtime") ?? numberIn(header.subarray(136, 148))));
    const mode = this.#count(numberIn(header.subarray(100, 108)));
    const entry = { path, type, mode, size: 0, ...(Number.isFinite(mtime.getTime()) && { mtime }) };
    if (type === "Directory") return entry;
    if (type !== "File") return { ...entry, linkpath: records.get("linkpath") ?? textIn(header.subarray(157, 257)) };
    if (records.has("GNU.sparse.size"))
      throw this.#refuse(`${JSON.stringify(path)} has holes in an old format. Make the archive with --format=gnu`);
    if (flag !== "S" && !records.has("GNU.sparse.major"))
      return { ...entry, size: this.#unread, content: this.#data() };
    const size = flag === "S" ? numberIn(header.subarray(483, 495)) : Number(records.get("GNU.sparse.realsize"));
    const numbers = flag === "S" ? await this.#gnuMap(header) : await this.#paxMap();
    return { ...entry, size, extents: this.#extents(numbers, this.#count(size)), content: this.#data() };
  }

  async #records(flag: string, length: number): Promise<[key: string, value: string][]> {
    if (length > LONGEST_RECORDS_BYTES) throw this.#refuse("a header in it is too long");
    const body = (await this.#bytes(length + paddingAfter(length))).subarray(0, length);
    if (flag !== "x") return [[flag === "L" ? "path" : "linkpath", textIn(body)]];
    const records: [string, string][] = [];
    for (let at = 0; at < length; ) {
      const [start, bytes, key] = /^(\d+) ([^=]+)=/.exec(body.toString("latin1", at, at + 1024)) ?? [];
      if (!start || !key || Number(bytes) <= start.length) throw this.#refuse("a header in it is damaged");
      // Extended attributes are of no use here, and need not be kept in memory.
      if (/^(path|linkpath|size|mtime|GNU\.sparse\.(name|size|major|realsize))$/.test(key))
        records.push([key, decodeName(body.subarray(at + start.length, at + Number(bytes) - 1))]);
      at += Number(bytes);
    }
    return records;
  }

  /** Offsets and lengths lie in the header, and go on in further blocks for as long as a flag after them is set. */
  async #gnuMap(header: Buffer): Promise<number[]> {
    const numbers: number[] = [];
    for (let part = header.subarray(386, 483); ; part = (await this.#bytes(BLOCK_BYTES)).subarray(0, 505)) {
      for (let at = 0; at + 12 < part.length && part[at] !== 0; at += 12)
        numbers.push(numberIn(part.subarray(at, at + 12)));
      if (part.at(-1) === 0) return numbers;
      if (numbers.length > 2 * MOST_EXTENTS) throw this.#refuse("a file in it has too many holes");
    }
  }

  /** The data starts with lines: how many extents there are, then each one's offset and length. */
  async #paxMap(): Promise<number[]> {
    const numbers: number[] = [];
    for (let unfinished = ""; numbers.length <= 2 * (numbers[0] ?? 0); ) {
      if (numbers.length > 2 * MOST_EXTENTS) throw this.#refuse("a file in it has too many holes");
      if (this.#unread < BLOCK_BYTES || unfinished.length > 20) throw this.#refuse("a map of holes in it is damaged");
      this.#unread -= BLOCK_BYTES;
      const lines = (unfinished + (await this.#bytes(BLOCK_BYTES)).toString("latin1")).split("\n");
      unfinished = lines.pop() ?? "";
      numbers.push(...lines.map(Number));
    }
    return numbers.slice(1);
  }

  #extents(numbers: readonly number[], size: number): Extent[] {
    const extents: Extent[] = [];
    let end = 0;
    for (let at = 0; at < numbers.length; at += 2) {
      const [offset, length] = [this.#count(numbers[at]), this.#count(numbers[at + 1])];
      end = offset < end ? Number.POSITIVE_INFINITY : offset + length;
      extents.push({ offset, length });
    }
    if (end > size || contentBytes({ size, extents }) !== this.#unread)
      throw this.#refuse("a map of holes in it is damaged");
    return extents;
  }

  async *#data(): AsyncGenerator<Uint8Array> {
    while (this.#unread > 0) {
      const bytes = await this.#input.upTo(this.#unread);
      if (bytes.length === 0) throw this.#refuse(CUT_SHORT);
      this.#unread -= bytes.length;
      yield bytes;
    }
  }

  async #bytes(length: number): Promise<Buffer> {
    const bytes = await this.#input.exactly(length);
    if (bytes.length < length) throw this.#refuse(CUT_SHORT);
    return bytes;
  }

  #count(value = Number.NaN): number {
    if (!Number.isSafeInteger(value) || value < 0) throw this.#refuse("a header in it is damaged");
    return value;
  }
}

function textIn(field: Buffer): string {
  const end = field.indexOf(0);
  return decodeName(end < 0 ? field : field.subarray(0, end));
}

/** Octal, or after a first bit that is set, binary in two's complement. */
function numberIn(field: Buffer): number {
  if ((field[0] ?? 0) >= 0x80) return Number(BigInt.asIntN(8 * field.length - 1, BigInt(`0x${field.toString("hex")}`)));
  return Number(`0o0${field.toString("latin1").replace(/\0.*/s, "").trim()}`);
}

/** Its own field counts as spaces. */
function checksumOf(header: Buffer): number {
  let sum = 0;
  for (let at = 0; at < BLOCK_BYTES; at++) sum += at >= 148 && at < 156 ? 0x20 : (header[at] as number);
  return sum;
}
