export type StreamName = "stdout" | "stderr";

export interface OutputFrame {
  readonly t: StreamName;
  readonly seq: number;
  readonly data: string;
}

const KEPT_BYTES = 4 * 1024 * 1024;
/** In base64 and JSON, this stays under the 64 KiB of a line. */
const FRAME_BYTES = 45 * 1024;
/** The JSON around a frame's data. */
const FRAME_OVERHEAD = 48;

interface Piece {
  readonly stream: StreamName;
  readonly seq: number;
  data: Buffer;
}

const encodedSize = (bytes: number): number => Math.ceil(bytes / 3) * 4 + FRAME_OVERHEAD;
const KEPT_ENCODED_BYTES = Math.ceil(KEPT_BYTES / FRAME_BYTES) * encodedSize(FRAME_BYTES);

/** The newest output of one command, numbered across both streams. */
export class Output {
  truncated = false;
  readonly #limit: number;
  readonly #pieces: Record<StreamName, Piece[]> = { stdout: [], stderr: [] };
  readonly #sizes: Record<StreamName, number> = { stdout: 0, stderr: 0 };
  #nextSeq = 0;
  /** The newest piece, while no reader has seen it and it may still grow. */
  #open: Piece | undefined;

  constructor(keptEncodedBytes = KEPT_ENCODED_BYTES) {
    this.#limit = Math.min(keptEncodedBytes, KEPT_ENCODED_BYTES);
  }

  append(stream: StreamName, chunk: Buffer): void {
    const pieces = this.#pieces[stream];
    for (let rest = chunk; rest.length > 0; ) {
      if (this.#open?.stream !== stream || this.#open.data.length === FRAME_BYTES) {
        this.#open = { stream, seq: this.#nextSeq++, data: Buffer.alloc(0) };
        pieces.push(this.#open);
        this.#sizes[stream] += encodedSize(0);
      }
      const before = this.#open.data;
      const taken = rest.subarray(0, FRAME_BYTES - before.length);
      this.#open.data = Buffer.concat([before, taken]);
      this.#sizes[stream] += encodedSize(this.#open.data.length) - encodedSize(before.length);
      rest = rest.subarray(taken.length);
    }
    while (this.#sizes[stream] > this.#limit) {
      const oldest = pieces.shift() as Piece;
      if (oldest === this.#open) this.#open = undefined;
      this.#sizes[stream] -= encodedSize(oldest.data.length);
      this.truncated = true;
    }
  }

  /** The frames after `sinceSeq` that fit `budget` encoded bytes for each stream; at least one, if there is one. */
  read(sinceSeq = -1, budget = Number.POSITIVE_INFINITY): { frames: OutputFrame[]; more: boolean } {
    this.#open = undefined;
    const unread = [...this.#pieces.stdout, ...this.#pieces.stderr].filter(({ seq }) => seq > sinceSeq);
    const spent = { stdout: 0, stderr: 0 };
    const frames: OutputFrame[] = [];
    for (const { stream, seq, data } of unread.sort((a, b) => a.seq - b.seq)) {
      spent[stream] += encodedSize(data.length);
      if (spent[stream] > budget && frames.length > 0) break;
      frames.push({ t: stream, seq, data: data.toString("base64") });
    }
    return { frames, more: frames.length < unread.length };
  }
}
