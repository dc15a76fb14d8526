export interface ArchiveEntry {
  readonly path: string;
  readonly mode: number;
  readonly size: number;
  /** Default a file. */
  readonly type?: "File" | "Directory" | "SymbolicLink" | "Link";
  readonly linkpath?: string;
  readonly mtime?: Date;
  /** Exactly `size` bytes. */
  readonly content?: Uint8Array | AsyncIterable<Uint8Array>;
}

const BLOCK_BYTES = 512;

/** A tar of the entries, made as it is read. */
export async function* archiveOf(
  entries: Iterable<ArchiveEntry> | AsyncIterable<ArchiveEntry>,
): AsyncGenerator<Uint8Array> {
  const { Header, Pax } = await import("tar");
  for await (const { content, ...entry } of entries) {
    const fields = { type: "File", mtime: new Date(0), uid: 0, gid: 0, ...entry } as const;
    const header = new Header(fields);
    const block = Buffer.alloc(BLOCK_BYTES);
    if (header.encode(block)) yield new Pax(fields).encode();
    yield block;
    if (content instanceof Uint8Array) yield content;
    else if (content) yield* content;
    if (entry.size % BLOCK_BYTES) yield Buffer.alloc(BLOCK_BYTES - (entry.size % BLOCK_BYTES));
  }
  yield Buffer.alloc(2 * BLOCK_BYTES);
}
