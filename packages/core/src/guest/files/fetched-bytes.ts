import { crc32 } from "node:zlib";
import type { Link } from "../wire/link.ts";
import { type Frame, garbled } from "../wire/reply.ts";

/** The guest sums this much in about a second. */
const WINDOW_BYTES = 16 * 1024 * 1024;

interface Window {
  readonly offset: number;
  length: number;
  sum: number;
}

/** Remembers what a paged read has fetched, by checksum, to tell a file that grew from one that was rewritten. */
export class FetchedBytes {
  readonly #windows: Window[] = [];

  add(offset: number, bytes: Uint8Array): void {
    let window = this.#windows.at(-1);
    if (!window || window.length >= WINDOW_BYTES) {
      window = { offset, length: 0, sum: 0 };
      this.#windows.push(window);
    }
    window.length += bytes.length;
    window.sum = crc32(bytes, window.sum);
  }

  async areStillIn(link: Link, path: string, signal: AbortSignal | undefined): Promise<boolean> {
    const parse = ([frame]: Frame[]): Buffer => {
      if (frame?.body.length !== 8) throw garbled("lacks a checksum");
      return frame.body;
    };
    for (const { offset, length, sum } of this.#windows) {
      const found = await link.read({ operation: "checksum", args: [path, offset, length], parse }, signal);
      if (found.readUInt32LE(0) !== sum || found.readUInt32LE(4) !== length) return false;
    }
    return true;
  }
}
