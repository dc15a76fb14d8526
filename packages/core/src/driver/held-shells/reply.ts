/** Collects a shell's output up to the line that ends it, wherever the chunks happen to be cut. */
export class Reply {
  readonly #end: Buffer;
  #handshake: { readonly ready: string; onReady(): void } | undefined;
  #chunks: Buffer[] = [];
  #bytes = 0;
  /** The newest bytes, in which a marker may have begun. */
  #tail: Buffer = Buffer.alloc(0);

  /** With a `handshake`, the output begins after its `ready` line. */
  constructor(end: string, handshake?: { ready: string; onReady(): void }) {
    this.#end = Buffer.from(`${end}\n`);
    this.#handshake = handshake;
  }

  /** The output is at least this long. */
  get leastBytes(): number {
    return this.#bytes - this.#end.length;
  }

  /** Gives the output once it is whole. */
  add(chunk: Buffer): { output: Buffer; strayBytes: number } | undefined {
    const handshake = this.#handshake;
    const marker = handshake ? Buffer.from(`${handshake.ready}\n`) : this.#end;
    const at = this.#find(marker, chunk);
    this.#chunks.push(chunk);
    this.#bytes += chunk.length;
    if (at === undefined) return undefined;

    const all = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks, this.#bytes);
    const rest = all.subarray(at + marker.length);
    if (!handshake) return { output: all.subarray(0, at), strayBytes: rest.length };
    this.#handshake = undefined;
    this.#chunks = [];
    this.#bytes = 0;
    this.#tail = Buffer.alloc(0);
    handshake.onReady();
    return this.add(rest);
  }

  #find(marker: Buffer, chunk: Buffer): number | undefined {
    const seam = Buffer.concat([this.#tail, chunk.subarray(0, marker.length)]);
    const inSeam = seam.indexOf(marker);
    if (inSeam >= 0) return this.#bytes - this.#tail.length + inSeam;
    const inChunk = chunk.indexOf(marker);
    if (inChunk >= 0) return this.#bytes + inChunk;
    this.#tail = (chunk.length > marker.length ? chunk : seam).subarray(-marker.length);
    return undefined;
  }
}
