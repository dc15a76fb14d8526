// Kubernetes' exec protocol. Each message of a WebSocket starts with the number of a channel.
import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import type { ShellStream } from "@sandport/core/driver";
import type { WebSocket } from "ws";
import type { Pass } from "../access/session.ts";
import { apiStatus, parseJson, type Reply, readReply } from "./reply.ts";

const PROTOCOL = "v5.channel.k8s.io";
const CHANNELS = { stdin: 0, stdout: 1, status: 3, close: 255 } as const;
const MESSAGE_BYTES = 256 * 1024;
/** The API server never pings, and load balancers cut a connection that is silent for a minute. */
export const PING_MS = 15_000;
/** This many pings with no sign of life mean that the connection is dead. */
const UNANSWERED_PINGS = 3;
const DRAIN_MS = 10_000;

/** Gives the stream, or the reply that refused it. */
export async function openWebSocket(
  url: URL,
  options: Pass["options"],
  signal: AbortSignal,
): Promise<ExecStream | Reply> {
  const { WebSocket } = await import("ws");
  signal.throwIfAborted();
  const webSocket = new WebSocket(url, PROTOCOL, { ...options, perMessageDeflate: false });
  const abort = (): void => webSocket.terminate();
  signal.addEventListener("abort", abort);
  return new Promise<ExecStream | Reply>((resolve, reject) => {
    webSocket.on("error", reject);
    webSocket.once("unexpected-response", (_, response) => readReply(response).then(resolve, reject).finally(abort));
    webSocket.once("upgrade", ({ socket }) => webSocket.once("open", () => resolve(new ExecStream(webSocket, socket))));
  }).finally(() => signal.removeEventListener("abort", abort));
}

/** The standard input and output of one process in a pod. */
export class ExecStream extends Duplex implements ShellStream {
  /** The cluster's words for how the process ended, or why it never started. */
  ending: string | undefined;
  readonly #webSocket: WebSocket;
  readonly #socket: Socket;
  #unansweredPings = 0;

  constructor(webSocket: WebSocket, socket: Socket) {
    super({ allowHalfOpen: false });
    this.#webSocket = webSocket;
    this.#socket = socket;
    const pings = setInterval(() => this.#ping(), PING_MS).unref();
    webSocket.on("message", (message: Buffer) => this.#receive(message));
    webSocket.on("pong", () => this.#alive());
    webSocket.on("error", (error) => this.destroy(error));
    webSocket.on("close", () => {
      clearInterval(pings);
      this.push(null);
    });
  }

  ref(): void {
    if (!this.destroyed) this.#socket.ref();
  }

  unref(): void {
    this.#socket.unref();
  }

  override _read(): void {
    this.#webSocket.resume();
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: (error?: Error | null) => void): void {
    const message = Buffer.concat([Buffer.of(CHANNELS.stdin), chunk.subarray(0, MESSAGE_BYTES)]);
    this.#webSocket.send(message, (error) => {
      // A pong may be queued behind a long upload.
      this.#alive();
      if (error || this.destroyed || chunk.length <= MESSAGE_BYTES) done(error);
      else this._write(chunk.subarray(MESSAGE_BYTES), encoding, done);
    });
  }

  override _final(done: () => void): void {
    this.#closeInput();
    done();
  }

  /** A cut connection signals nothing: a process that was writing would block for good. So its output is drained first. */
  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (!this.writableFinished) this.#closeInput();
    this.#webSocket.resume();
    this.#socket.unref();
    const limit = setTimeout(() => this.#webSocket.terminate(), DRAIN_MS).unref();
    this.#webSocket.once("close", () => clearTimeout(limit));
    done(error);
  }

  #closeInput(): void {
    this.#webSocket.send(Buffer.of(CHANNELS.close, CHANNELS.stdin), () => {});
  }

  #receive(message: Buffer): void {
    this.#alive();
    const content = message.subarray(1);
    if (message[0] === CHANNELS.status && content.length > 0) {
      this.ending = parseJson(apiStatus, content.toString())?.message;
      // Nothing follows the status, and a closing handshake could wait on input that nobody reads.
      this.#webSocket.terminate();
    } else if (message[0] === CHANNELS.stdout && content.length > 0 && !this.destroyed) {
      if (!this.push(content)) this.#webSocket.pause();
    }
  }

  #alive(): void {
    this.#unansweredPings = 0;
  }

  #ping(): void {
    if (this.#webSocket.isPaused) this.#alive();
    if (this.#unansweredPings++ < UNANSWERED_PINGS) this.#webSocket.ping(undefined, undefined, () => {});
    else this.#webSocket.terminate();
  }
}
