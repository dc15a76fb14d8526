import { Duplex } from "node:stream";
import { amend, SandboxError } from "../api/sandbox-error.ts";
import { ackBytesOf, type Frame } from "./frames.ts";

type Callback = (error?: Error | null) => void;

export interface ConnectionOptions {
  readonly id: number;
  readonly port: number;
  readonly sandboxId: string;
  /** Otherwise it is over when the server has ended its side, whether or not anyone reads that far. */
  readonly halfOpen: boolean;
  /** What the relay was started with. */
  readonly windowBytes: number;
  send(frame: Frame): void;
  /** It needs nothing more of the tunnel. `cut` if the relay has yet to let go of its socket. */
  release(cut: boolean): void;
}

const LARGEST_FRAME_BYTES = 256 * 1024;

/** One TCP connection to a port inside. Whatever cuts it is an error, which comes after the data that had arrived. */
export class Connection extends Duplex {
  /** Whether the relay may have heard of it. Until then, no failure has any effect. */
  reached = false;
  readonly #options: ConnectionOptions;
  /** What has arrived and has not been read. Null is the server's end. */
  readonly #inbox: (Buffer | null | SandboxError)[] = [];
  #readerWaits = false;
  /** Bytes that the relay has sent and has had no `ack` for, and those of them that have been read. */
  #receivedBytes = 0;
  #readBytes = 0;
  #credit: number;
  #blockedWrite: (() => void) | undefined;
  #onShut: Callback | undefined;
  #serverEnded = false;
  #shut = false;
  #released = false;

  constructor(options: ConnectionOptions) {
    // With no buffer of the stream's own, an error cannot overtake data.
    super({ readableHighWaterMark: 0 });
    this.#options = options;
    this.#credit = options.windowBytes;
  }

  /** While no connection does, nothing needs to be read from the relay. */
  get awaitsRelay(): boolean {
    const mayGetData = !this.#serverEnded && this.#receivedBytes < this.#options.windowBytes;
    return this.reached && (mayGetData || this.#blockedWrite !== undefined || this.#onShut !== undefined);
  }

  receive({ kind, number, data }: Frame): void {
    const { port, sandboxId, halfOpen, windowBytes } = this.#options;
    if (data) {
      this.#receivedBytes += data.length;
      if (this.#receivedBytes > windowBytes) this.destroy(this.#cut("The relay sent more than it was allowed."));
      else this.#deliver(data);
    } else if (kind === "ack") {
      this.#credit += number;
      this.#blockedWrite?.();
    } else if (kind === "end") {
      this.#serverEnded = true;
      if (this.#shut || !halfOpen) this.#release();
      this.#deliver(null);
    } else if (kind === "shut") {
      const onShut = this.#onShut;
      [this.#shut, this.#onShut] = [true, undefined];
      if (this.#serverEnded) this.#release();
      onShut?.();
    } else if (kind === "refused") {
      const message = `Nothing listens on port ${port} in the sandbox. Start the server, and wait for it with job.waitFor({ port: ${port} }).`;
      const details = { effect: "none", retryable: true, errno: "ECONNREFUSED", sandboxId } as const;
      this.#finish(new SandboxError("GUEST_REFUSED", message, details));
    } else if (kind === "reset") {
      this.#finish(this.#cut("The server reset it."));
    }
  }

  /** The tunnel has failed. */
  fail(cause: SandboxError): void {
    this.#finish(this.reached ? this.#cut(cause.message, cause) : amend(cause, { effect: "none" }));
  }

  override _read(): void {
    const next = this.#inbox.shift();
    this.#readerWaits = next === undefined;
    if (next === undefined) return;
    if (next instanceof Error) {
      this.destroy(next);
      return;
    }
    this.#readBytes += next?.length ?? 0;
    if (this.#readBytes >= ackBytesOf(this.#options.windowBytes) && !this.#serverEnded) {
      this.#send("ack", this.#readBytes);
      this.#receivedBytes -= this.#readBytes;
      this.#readBytes = 0;
    }
    this.push(next);
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: Callback): void {
    let rest = chunk;
    while (rest.length > 0 && this.#credit > 0) {
      const data = rest.subarray(0, Math.min(this.#credit, LARGEST_FRAME_BYTES));
      this.#send("data", data.length, data);
      this.#credit -= data.length;
      rest = rest.subarray(data.length);
    }
    // It waits with the last of its credit, so that the `ack` is being listened for when the next write comes.
    this.#blockedWrite = this.#credit > 0 ? undefined : () => this._write(rest, encoding, done);
    if (!this.#blockedWrite) done();
  }

  override _final(done: Callback): void {
    this.#onShut = done;
    this.#send("end", 0);
  }

  override _destroy(error: Error | null, done: Callback): void {
    this.#release();
    done(error);
  }

  #send(kind: Frame["kind"], number: number, data?: Buffer): void {
    if (!this.#released) this.#options.send({ kind, id: this.#options.id, number, ...(data && { data }) });
  }

  #deliver(item: Buffer | null | SandboxError): void {
    this.#inbox.push(item);
    if (this.#readerWaits) this._read();
  }

  #finish(error: SandboxError): void {
    this.#release(false);
    if (!this.#serverEnded) this.#deliver(error);
    else if (this.readableEnded) this.destroy(error);
    else this.once("end", () => this.destroy(error));
  }

  #release(cut = !(this.#serverEnded && this.#shut)): void {
    if (this.#released) return;
    this.#released = true;
    this.#options.release(cut);
  }

  #cut(reason: string, cause?: SandboxError): SandboxError {
    const { port, sandboxId } = this.#options;
    const message = `The connection to port ${port} was cut, so the server may have got all, part or none of what was sent. ${reason}`;
    return new SandboxError("OUTCOME_UNKNOWN", message, { effect: "unknown", sandboxId, cause });
  }
}
