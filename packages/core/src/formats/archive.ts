import { encodeName } from "./file-name.ts";

/** A part of a file that is not a hole. */
export interface Extent {
  readonly offset: number;
  readonly length: number;
}

/** One file, folder or link of a tar. Of two with one path, the later counts. */
export interface ArchiveEntry {
  readonly path: string;
  readonly mode: number;
  readonly size: number;
  /** Default a file. */
  readonly type?: "File" | "Directory" | "SymbolicLink" | "Link";
  readonly linkpath?: string;
  readonly mtime?: Date;
  /** Only for a file that is known to have holes. In order. */
  readonly extents?: readonly Extent[];
  /** Exactly `size` bytes, or those of the extents. To be read before the next entry is asked for. */
  readonly content?: Uint8Array | AsyncIterable<Uint8Array>;
}

export const BLOCK_BYTES = 512;

export function paddingAfter(bytes: number): number {
  return (BLOCK_BYTES - (bytes % BLOCK_BYTES)) % BLOCK_BYTES;
}

export function contentBytes({ size, extents }: Pick<ArchiveEntry, "size" | "extents">): number {
  return extents ? extents.reduce((sum, { length }) => sum + length, 0) : size;
}

export function chunksOf({ content }: ArchiveEntry): AsyncIterable<Uint8Array> | Iterable<Uint8Array> {
  return content instanceof Uint8Array ? [content] : (content ?? []);
}

/** A tar of the entries, made as it is read. */
export async function* archiveOf(
  entries: Iterable<ArchiveEntry> | AsyncIterable<ArchiveEntry>,
): AsyncGenerator<Uint8Array> {
  const { Header } = await import("tar");
  const encode = (fields: ConstructorParameters<typeof Header>[0] & object): { block: Buffer; fits: boolean } => {
    const block = Buffer.alloc(BLOCK_BYTES);
    return { block, fits: !new Header({ uid: 0, gid: 0, ...fields }).encode(block) };
  };
  for await (const entry of entries) {
    const { path, mode, linkpath, type = "File", mtime = new Date(0) } = entry;
    const sparse = sparseParts(entry);
    const size = (sparse?.map.length ?? 0) + contentBytes(entry);
    const { block, fits } = encode({ path: sparse?.path ?? path, mode, size, type, mtime, linkpath: linkpath ?? "" });
    if (sparse || !fits) {
      const records = paxRecords(sparse?.records ?? { path, ...(linkpath && { linkpath }) });
      yield encode({ path: "PaxHeader", mode: 0o644, size: records.length, type: "ExtendedHeader", mtime }).block;
      yield padded(records);
    }
    yield block;
    if (sparse) yield sparse.map;
    yield* chunksOf(entry);
    if (paddingAfter(size) > 0) yield Buffer.alloc(paddingAfter(size));
  }
  yield Buffer.alloc(2 * BLOCK_BYTES);
}

interface SparseParts {
  readonly path: string;
  readonly map: Buffer;
  readonly records: Readonly<Record<string, string>>;
}

/** Version 1.0 of GNU's format, which GNU tar, bsdtar and Python read. Another tar gets a file of another name. */
function sparseParts({ path, size, extents }: ArchiveEntry): SparseParts | undefined {
  if (!extents) return undefined;
  const listed = [...extents.filter(({ length }) => length > 0), { offset: size, length: 0 }];
  const numbers = [listed.length, ...listed.flatMap(({ offset, length }) => [offset, length])];
  return {
    path: "GNUSparseFile.0/file",
    map: padded(Buffer.from(`${numbers.join("\n")}\n`)),
    records: {
      "GNU.sparse.major": "1",
      "GNU.sparse.minor": "0",
      "GNU.sparse.name": path,
      "GNU.sparse.realsize": `${size}`,
    },
  };
}

/** Each record starts with its own length, digits included. */
function paxRecords(records: Readonly<Record<string, string>>): Buffer {
  return Buffer.concat(
    Object.entries(records).flatMap(([key, value]) => {
      const rest = encodeName(` ${key}=${value}\n`);
      const digits = `${rest.length + `${rest.length}`.length}`.length;
      return [Buffer.from(`${rest.length + digits}`), rest];
    }),
  );
}

function padded(bytes: Buffer): Buffer {
  return Buffer.concat([bytes], bytes.length + paddingAfter(bytes.length));
}
