import { type ArchiveEntry, chunksOf } from "./archive.ts";

/** The smallest hole that a copy keeps. */
export const HOLE_BYTES = 64 * 1024;
/** A smaller file is sent whole, whatever holes it has. */
export const LARGE_FILE_BYTES = 1024 * 1024;

const ZEROS = Buffer.alloc(HOLE_BYTES);

/** What has to be written into a file of the entry's size, in order. No piece crosses a multiple of `HOLE_BYTES`. */
export async function* dataOf(entry: ArchiveEntry): AsyncGenerator<{ offset: number; bytes: Uint8Array }> {
  const extents = (entry.extents ?? [{ offset: 0, length: Number.POSITIVE_INFINITY }]).values();
  let [offset, left] = [0, 0];
  for await (const chunk of chunksOf(entry)) {
    for (let taken = 0; taken < chunk.length; ) {
      while (left === 0) ({ offset, length: left } = extents.next().value ?? { offset, length: chunk.length });
      const bytes = chunk.subarray(taken, taken + Math.min(left, HOLE_BYTES - (offset % HOLE_BYTES)));
      if (ZEROS.compare(bytes, 0, bytes.length, 0, bytes.length) !== 0) yield { offset, bytes };
      taken += bytes.length;
      offset += bytes.length;
      left -= bytes.length;
    }
  }
}

/** Stands in for the rest of a file that shrank after its size had been announced. */
export function* zeros(length: number): Generator<Uint8Array> {
  for (let left = length; left > 0; left -= HOLE_BYTES) yield ZEROS.subarray(0, Math.min(left, HOLE_BYTES));
}
