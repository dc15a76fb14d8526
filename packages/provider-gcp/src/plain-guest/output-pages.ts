import type { OutputPage, OutputPiece, Position } from "@sandport/core/internal";
import type { OutputFrame } from "../agent/frames.ts";

// The agent numbers frames, and may cut one inside a character. So that any process can go on from a position, each of
// its numbers holds the next frame's number and, in its low 24 bits, the bytes of that stream's unfinished character.
const HELD = 2 ** 24;
const STREAMS = ["stdout", "stderr"] as const;

const nextSeq = (position: Position): number => Math.floor(position.stdout / HELD);

/** The protocol's own cursor: the last frame seen, or null from the start. */
export const sinceSeq = (position: Position): number | null => (nextSeq(position) === 0 ? null : nextSeq(position) - 1);

/**
 * `last` also gives out what is left of a character. The protocol does not say how much it dropped, or from which
 * stream, so a gap counts as one skipped byte.
 */
export function pageOf(frames: readonly OutputFrame[], from: Position, { last = false } = {}): OutputPage {
  const held = { stdout: unpack(from.stdout), stderr: unpack(from.stderr) };
  let seq = nextSeq(from);
  const position = (): Position => ({ stdout: seq * HELD + pack(held.stdout), stderr: seq * HELD + pack(held.stderr) });
  const pieces: OutputPiece[] = [];
  const add = (type: OutputFrame["t"], bytes: Buffer, skippedBytes: number): void => {
    if (bytes.length + skippedBytes > 0)
      pieces.push({ type, data: new Uint8Array(bytes), skippedBytes, next: position() });
  };

  for (const frame of frames) {
    if (frame.seq < seq) continue;
    const skippedBytes = frame.seq > seq ? 1 : 0;
    const bytes = Buffer.concat([held[frame.t], frame.data]);
    const whole = wholeCharacters(bytes);
    held[frame.t] = bytes.subarray(whole);
    seq = frame.seq + 1;
    add(frame.t, bytes.subarray(0, whole), skippedBytes);
  }
  for (const type of last ? STREAMS : []) {
    const rest = held[type];
    held[type] = Buffer.alloc(0);
    add(type, rest, 0);
  }
  return { pieces, next: position() };
}

/** How many of `bytes` come before a character that is not finished. */
function wholeCharacters(bytes: Buffer): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes.readUInt8(bytes.length - back);
    if (byte < 0x80) break;
    if (byte >= 0xc0) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

const pack = (bytes: Buffer): number => bytes.reduce((packed, byte) => packed * 256 + byte, 0);

/** No byte of an unfinished character is zero. */
function unpack(number: number): Buffer {
  const packed = number % HELD;
  return Buffer.from([packed >> 16, (packed >> 8) & 0xff, packed & 0xff].filter((byte) => byte !== 0));
}
