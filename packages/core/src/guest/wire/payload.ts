import { Readable } from "node:stream";
import { createGzip, gzipSync } from "node:zlib";
import { throwIfAborted } from "../../errors/sandbox-error.ts";
import { refusal } from "../files/refusal.ts";
import type { ByteSource } from "../guest.ts";
import type { Link } from "./link.ts";
import { randomId } from "./random-id.ts";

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

/** Fits it into `room` bytes of the spec where it can, and otherwise stages it, several pieces at a time. */
export async function sendPayload(
  link: Link,
  source: ByteSource,
  room: number,
  signal: AbortSignal | undefined,
): Promise<Payload> {
  const { scriptBytes, inputBytes } = link.limits;
  const pieceBytes = Math.min(inputBytes ?? beforeBase64(scriptBytes - CALL_BYTES), LARGEST_PIECE_BYTES);
  // Compression pays where bytes travel as text.
  const gzip = inputBytes === undefined && !(source instanceof Uint8Array && source.length < 1024);
  const compression = `sp_gzip=${gzip ? 1 : ""}`;
  const name = randomId();
  const discard = (): void => discardStaged(link, name);
  const sending: Promise<void>[] = [];
  let count = 0;
  try {
    for await (const { piece, last } of inPieces(gzip ? compress(source) : source, pieceBytes, signal)) {
      if (last && count === 0 && piece.length <= Math.max(beforeBase64(room), 0)) {
        return { settings: `${compression} sp_staged= sp_inline=${piece.toString("base64")}`, discard: () => {} };
      }
      if (sending.length >= PIECES_AT_ONCE) await sending.shift();
      const sent = stage(link, `${name}.${count++}`, piece, signal);
      sent.catch(() => {});
      sending.push(sent);
    }
    await Promise.all(sending);
  } catch (error) {
    if (count > 0) void Promise.allSettled(sending).then(discard);
    throw error;
  }
  return { settings: `${compression} sp_staged=${name} sp_pieces=${count}`, discard };
}

/** One try, in the background: what it misses goes with the sandbox. */
export function discardStaged(link: Link, name: string): void {
  link.send({ operation: "discard", args: [name], parse: () => {} }, undefined).catch(() => {});
}

async function stage(link: Link, name: string, input: Buffer, signal: AbortSignal | undefined): Promise<void> {
  const [failure] = await link.read(
    { operation: "stage", args: [name, input.length], input, parse: (frames) => frames },
    signal,
  );
  if (failure) throw refusal("store the data in the sandbox's /tmp", failure.body.toString(), { effect: "none" });
}

function compress(source: ByteSource): ByteSource {
  if (source instanceof Uint8Array && source.length < 256 * 1024) return gzipSync(source);
  const input = Readable.from(source instanceof Uint8Array ? [source] : source, { objectMode: false });
  const gzip = createGzip({ level: 3, chunkSize: 256 * 1024 });
  input.on("error", (error) => gzip.destroy(error));
  gzip.on("close", () => input.destroy());
  return input.pipe(gzip);
}

/** Always at least one piece. Chunks are copied as they come, since a source may reuse its buffer. */
export async function* inPieces(
  source: ByteSource,
  pieceBytes: number,
  signal?: AbortSignal,
): AsyncGenerator<{ piece: Buffer; last: boolean }> {
  const whole = source instanceof Uint8Array;
  const allocate = (): Buffer => Buffer.allocUnsafe(whole ? Math.min(source.length, pieceBytes) : pieceBytes);
  let piece = allocate();
  let filled = 0;
  for await (const chunk of whole ? [source] : source) {
    throwIfAborted(signal);
    for (let taken = 0; taken < chunk.length; ) {
      if (filled === pieceBytes) {
        yield { piece, last: false };
        piece = allocate();
        filled = 0;
      }
      const part = chunk.subarray(taken, taken + pieceBytes - filled);
      piece.set(part, filled);
      filled += part.length;
      taken += part.length;
    }
  }
  yield { piece: piece.subarray(0, filled), last: true };
}
