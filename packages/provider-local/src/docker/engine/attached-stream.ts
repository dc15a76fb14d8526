import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import { FrameReader } from "./frames.ts";

/** A process's standard input and output, over a hijacked connection. */
export class AttachedStream extends Duplex {
  readonly #socket: Socket;

  constructor(socket: Socket) {
    super();
    this.#socket = socket;
    const frames = new FrameReader();
    socket.on("data", (chunk: Buffer) => {
      try {
        for (const piece of frames.stdout(chunk)) if (!this.push(piece)) socket.pause();
      } catch (error) {
        this.destroy(error as Error);
      }
    });
    socket.on("end", () => this.push(null));
    socket.on("error", (error) => this.destroy(error));
    socket.on("close", () => socket.readableEnded || this.destroy());
  }

  ref(): void {
    this.#socket.ref();
  }

  unref(): void {
    this.#socket.unref();
  }

  override _read(): void {
    this.#socket.resume();
  }

  override _write(chunk: Buffer, _encoding: BufferEncoding, done: (error?: Error | null) => void): void {
    this.#socket.write(chunk, done);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#socket.destroy();
    done(error);
  }
}
