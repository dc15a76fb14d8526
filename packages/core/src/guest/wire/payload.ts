import { Readable } from "node:stream";
import { createGzip, gzipSync } from "node:zlib";
import { throwIfAborted } from "../../api/sandbox-error.ts";
import type { ByteSource } from "../../driver/guest.ts";
import type { Link } from "./link.ts";
import { Staging } from "./staging.ts";

/** Bytes for a job, as the guest's `sp_payload` finds them. */
export interface Payload {
  /** Shell assignments for the job's spec. */
  readonly settings: string;
  /** Removes staged pieces that no job has used up. */
  discard(): void;
}

const LARGEST_PIECE_BYTES = 4 * 1024 * 1024;
const PIECES_AT_ONCE = 4;
/** Room in a script for the call around a payload. */
const CALL_BYTES = 2048;

const beforeBase64 = (bytes: number): number => Math.floor((bytes * 3) / 4);

/** The most that one call carries to the guest. */
export function pieceBytes({ limits: { scriptBytes, inputBytes } }: Link): number {
  return Math.min(inputBytes ?? beforeBase64(scriptBytes - CALL_BYTES), LARGEST_PIECE_BYTES);
}

/** Fits it into `room` bytes of the spec where it can, and otherwise stages it, several pieces at a time. */
export async function sendPayload(
  link: Link,
  source: ByteSource,
  room: number,
  signal: AbortSignal | undefined,
): Promise<Payload> {
  const { inputBytes = 0, scriptBytes, directInput } = link.limits;
  // Compression pays where a call carries no more than a script's text can.
  const isNarrow = inputBytes < scriptBytes && !directInput;
  const gzip = isNarrow && !(source instanceof Uint8Array && source.length < 1024);
  const compression = `sp_gzip=${gzip ? 1 : ""}`;
  const staging = new Staging(link, signal);
  const discard = (): void => discardStaged(link, staging.name);
  const sending: Promise<void>[] = [];
  // A new buffer for each piece would keep the garbage collector busier than all the rest.
  const spare: Buffer[] = [];
  try {
    for await (const { piece, last } of inPieces(gzip ? compress(source) : source, pieceBytes(link), signal, spare)) {
      if (last && !staging.begun && piece.length <= Math.max(beforeBase64(room), 0)) {
        return { settings: `${compression} sp_staged= sp_inline=${piece.toString("base64")}`, discard: () => {} };
      }
      if (sending.length >= PIECES_AT_ONCE) await sending.shift();
      const sent = staging.add(piece).then(() => {
        if (link.limits.directInput && staging.settled) spare.push(piece);
      });
      sent.catch(() => {});
      sending.push(sent);
    }
    await Promise.all(sending);
  } catch (error) {
    if (staging.begun) void Promise.allSettled(sending).then(discard);
    throw error;
  }
  return { settings: `${compression} ${staging.settings}`, discard };
}

/** One try, in the background: what it misses goes with the sandbox. */
export function discardStaged(link: Link, name: string): void {
  link.send({ operation: "discard", args: [name], parse: () => {} }, undefined).catch(() => {});
}

function compress(source: ByteSource): ByteSource {
  if (source instanceof Uint8Array && source.length < 256 * 1024) return gzipSync(source);
  const input = Readable.from(source instanceof Uint8Array ? [source] : source, { objectMode: false });
  const gzip = createGzip({ level: 3, chunkSize: 256 * 1024 });
  input.on("error", (error) => gzip.destroy(error));
  gzip.on("close", () => input.destroy());
  return input.pipe(gzip);
}

/**
 * Always at least one piece. A stream's chunks are copied as they come, since it may reuse its buffer. They go into
 * earlier pieces that the caller has put in `spare`, where there are any.
 */
export async function* inPieces(
  source: ByteSource,
  mostBytes: number,
  signal?: AbortSignal,
  spare: Buffer[] = [],
): AsyncGenerator<{ piece: Buffer; last: boolean }> {
  if (source instanceof Uint8Array) {
    const whole = Buffer.from(source.buffer, source.byteOffset, source.length);
    for (let at = 0; at === 0 || at < whole.length; at += mostBytes) {
      throwIfAborted(signal);
      yield { piece: whole.subarray(at, at + mostBytes), last: at + mostBytes >= whole.length };
    }
    return;
  }
  const allocate = (): Buffer => spare.pop() ?? Buffer.allocUnsafe(mostBytes);
  let piece = allocate();
  let filled = 0;
  for await (const chunk of source) {
    throwIfAborted(signal);
    for (let taken = 0; taken < chunk.length; ) {
      if (filled === mostBytes) {
        yield { piece, last: false };
        piece = allocate();
        filled = 0;
      }
      const part = chunk.subarray(taken, taken + mostBytes - filled);
      piece.set(part, filled);
      filled += part.length;
      taken += part.length;
    }
  }
  yield { piece: piece.subarray(0, filled), last: true };
}
