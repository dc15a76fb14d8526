import type { CommandEnd, CommandResult, OutputChunk } from "../api/command.ts";
import type { OutputPage, ReadPlan } from "../driver/guest.ts";
import { encodeCursor } from "../formats/cursor.ts";

export const UNTIL_OUTPUT: ReadPlan = { waitMs: Number.POSITIVE_INFINITY, until: "output" };

export function untilEnd(newestBytes: number): ReadPlan {
  return { waitMs: Number.POSITIVE_INFINITY, until: "end", newestBytes };
}

/** A page that knows its job. */
export type JobPage = OutputPage & { readonly jobId: string };

export function textOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
}

/** Bulk output is often binary, and decoding that takes longer than fetching it. */
const LARGEST_DECODED_AT_ONCE = 64 * 1024;

export function chunksOf({ jobId, pieces }: JobPage): OutputChunk[] {
  return pieces.map(({ type, data, skippedBytes, next }) => {
    const cursor = encodeCursor(jobId, next);
    if (data.length <= LARGEST_DECODED_AT_ONCE) return { type, data, text: textOf(data), cursor, skippedBytes };
    let text: string | undefined;
    return {
      type,
      data,
      get text() {
        text ??= textOf(data);
        return text;
      },
      cursor,
      skippedBytes,
    };
  });
}

/** Remembers whether one reader has met a gap, so that its ending can say so. */
export class Gaps {
  #met = false;

  /** The page's ending, if it has one. */
  endOf({ pieces, truncated, end }: OutputPage): CommandEnd | undefined {
    this.#met ||= truncated === true || pieces.some((piece) => piece.skippedBytes > 0);
    return end && this.#met ? { ...end, truncated: true } : end;
  }
}

export async function* eventsOf(pages: AsyncIterable<JobPage>): AsyncGenerator<OutputChunk | CommandEnd> {
  const gaps = new Gaps();
  for await (const page of pages) {
    yield* chunksOf(page);
    const end = gaps.endOf(page);
    if (end) yield end;
  }
}

/** The newest bytes of one stream, with no gap in them. */
class Tail {
  truncated = false;
  readonly #limit: number;
  #parts: Uint8Array[] = [];
  #bytes = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(data: Uint8Array, afterGap: boolean): void {
    if (afterGap) {
      this.#parts = [];
      this.#bytes = 0;
    }
    this.#parts.push(data);
    this.#bytes += data.length;
    this.truncated ||= afterGap || this.#bytes > this.#limit;
    while (this.#bytes > this.#limit) {
      const oldest = this.#parts.shift() as Uint8Array;
      const dropped = Math.min(oldest.length, this.#bytes - this.#limit);
      if (dropped < oldest.length) this.#parts.unshift(oldest.subarray(dropped));
      this.#bytes -= dropped;
    }
  }

  text(): string {
    const bytes = Buffer.concat(this.#parts);
    let start = 0;
    // The cut may have fallen inside a character.
    while (this.truncated && start < 3 && ((bytes[start] ?? 0) & 0xc0) === 0x80) start++;
    return bytes.toString("utf8", start);
  }
}

export async function resultOf(pages: AsyncIterable<OutputPage>, maxOutputBytes: number): Promise<CommandResult> {
  const tails = { stdout: new Tail(maxOutputBytes), stderr: new Tail(maxOutputBytes) };
  let end: CommandEnd | undefined;
  let dropped = false;
  for await (const page of pages) {
    for (const piece of page.pieces) tails[piece.type].add(piece.data, piece.skippedBytes > 0);
    end = page.end;
    dropped ||= page.truncated === true;
  }
  // Pages stop only at an ending, or by throwing.
  const { type: _, ...ending } = end as CommandEnd;
  const { stdout, stderr } = tails;
  const truncated = dropped || stdout.truncated || stderr.truncated;
  return { ...ending, stdout: stdout.text(), stderr: stderr.text(), truncated };
}
