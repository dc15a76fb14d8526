/** Takes bytes from a stream in the amounts that a parser wants. */
export class ByteReader {
  readonly #chunks: AsyncIterator<Uint8Array>;
  #held: Buffer = Buffer.alloc(0);

  constructor(source: AsyncIterable<Uint8Array> | Iterable<Uint8Array>) {
    this.#chunks = (async function* (): AsyncGenerator<Uint8Array> {
      yield* source;
    })();
  }

  async atEnd(): Promise<boolean> {
    while (this.#held.length === 0) {
      const { done, value } = await this.#chunks.next();
      if (done) return true;
      this.#held = Buffer.from(value.buffer, value.byteOffset, value.length);
    }
    return false;
  }

  /** What is at hand, which is nothing only at the end. The source may reuse its memory after the next call. */
  async upTo(most: number): Promise<Buffer> {
    if (this.#held.length === 0) await this.atEnd();
    const bytes = this.#held.subarray(0, most);
    this.#held = this.#held.subarray(bytes.length);
    return bytes;
  }

  /** A copy, which is shorter only at the end. */
  async exactly(length: number): Promise<Buffer> {
    const whole = Buffer.allocUnsafe(length);
    for (let filled = 0; filled < length; ) {
      const bytes = await this.upTo(length - filled);
      if (bytes.length === 0) return whole.subarray(0, filled);
      filled += bytes.copy(whole, filled);
    }
    return whole;
  }

  putBack(bytes: Buffer): void {
    this.#held = this.#held.length === 0 ? bytes : Buffer.concat([bytes, this.#held]);
  }

  async *rest(): AsyncGenerator<Buffer> {
    while (!(await this.atEnd())) yield this.upTo(Number.POSITIVE_INFINITY);
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}
