import { SandboxError } from "@sandport/core";

const HEADER_BYTES = 8;
const STDOUT = 1;
const STDERR = 2;

/**
 * Takes standard output from an attached stream, where each frame is a stream number, three zeros, a big-endian length
 * and that many bytes. It keeps nothing but a header, whatever length a frame claims.
 */
export class FrameReader {
  readonly #header = Buffer.alloc(HEADER_BYTES);
  #headerBytes = 0;
  #payloadLeft = 0;

  /** Throws at a header that is none, once all output before it has been given. */
  *stdout(chunk: Buffer): Generator<Buffer> {
    for (let at = 0; at < chunk.length; ) {
      if (this.#payloadLeft === 0) {
        at += this.#readHeader(chunk, at);
        continue;
      }
      const piece = chunk.subarray(at, at + this.#payloadLeft);
      at += piece.length;
      this.#payloadLeft -= piece.length;
      if (this.#header[0] === STDOUT) yield piece;
    }
  }

  #readHeader(chunk: Buffer, at: number): number {
    const taken = chunk.copy(this.#header, this.#headerBytes, at);
    this.#headerBytes = (this.#headerBytes + taken) % HEADER_BYTES;
    if (this.#headerBytes > 0) return taken;
    const stream = this.#header.readUInt32LE(0);
    if (stream !== STDOUT && stream !== STDERR) {
      const message = "The Docker engine sent a frame that does not decode.";
      throw new SandboxError("UNEXPECTED_RESPONSE", message, { effect: "unknown", retryable: true });
    }
    this.#payloadLeft = this.#header.readUInt32BE(4);
    return taken;
  }
}
