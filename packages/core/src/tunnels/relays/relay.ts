// Joins standard input and output to ports, by the frames of ../frames.ts. It runs on whatever Node the image has.
import { once } from "node:events";
import { constants, existsSync, openSync, readFileSync } from "node:fs";
import { connect, createServer, Socket } from "node:net";
import { PassThrough, type Readable, type Writable } from "node:stream";
import { ackBytesOf, encodeFrame, FIRST_CLIENT_ID, type Frame, FrameDecoder } from "../frames.ts";

const WINDOW_BYTES = Number(process.env.SANDPORT_WINDOW_BYTES);
const LISTEN_PORT = Number(process.env.SANDPORT_LISTEN_PORT);
const connections = new Map<number, Connection>();
let output: Writable = process.stdout;
const bypass = { folder: "", source: -1 };

function say(kind: Frame["kind"], id: number, number = 0, data?: Buffer): void {
  output.write(Buffer.concat(encodeFrame({ kind, id, number, ...(data && { data }) })));
}

/** Both loopbacks, and only if they refuse, any other address that has a listener. */
function* addresses(port: number): Generator<string> {
  yield* ["127.0.0.1", "::1"];
  for (const table of ["/proc/net/tcp", "/proc/net/tcp6"].filter((path) => existsSync(path))) {
    for (const [, address = "", listed] of readFileSync(table, "latin1").matchAll(/: (\w+):(\w+) \S+ 0A /g)) {
      if (Number(`0x${listed}`) !== port) continue;
      const bytes = Buffer.from(address, "hex").swap32();
      yield bytes.length === 4 ? bytes.join(".") : bytes.toString("hex").replace(/.{4}(?=.)/g, "$&:");
    }
  }
}

async function reach(port: number): Promise<Socket | undefined> {
  for (const host of addresses(port)) {
    const socket = connect({ host, port, allowHalfOpen: true }).setNoDelay();
    try {
      await once(socket, "connect");
      return socket;
    } catch {}
  }
  return undefined;
}

class Connection {
  /** The host's data, which may come before the socket is connected. */
  readonly input = new PassThrough();
  readonly #id: number;
  #socket: Socket | undefined;
  #credit = WINDOW_BYTES;
  #unacked = 0;

  constructor(id: number) {
    this.#id = id;
  }

  join(socket: Socket | undefined): void {
    const id = this.#id;
    this.#socket = socket;
    if (!socket) return void this.#forget("refused");
    socket.on("error", () => this.#forget("reset")).on("close", () => connections.delete(id));
    if (!connections.has(id)) return void this.cut();
    socket.on("readable", () => this.#read()).on("end", () => say("end", id));
    socket.on("finish", () => say("shut", id));
    this.input.on("data", (data: Buffer) => this.#passed(data.length)).pipe(socket);
  }

  allow(bytes: number): void {
    this.#credit += bytes;
    this.#read();
  }

  /** The server must not take a cut stream for a whole one. */
  cut(): void {
    const socket = this.#socket;
    if (socket?.resetAndDestroy && !socket.readableEnded && !socket.writableEnded) socket.resetAndDestroy();
    else socket?.destroy();
  }

  #read(): void {
    while (this.#socket && this.#credit > 0) {
      const data: Buffer | null = this.#socket.read(Math.min(this.#credit, this.#socket.readableLength));
      if (!data) return;
      this.#credit -= data.length;
      say("data", this.#id, data.length, data);
    }
  }

  #passed(bytes: number): void {
    this.#unacked += bytes;
    if (this.#unacked < ackBytesOf(WINDOW_BYTES)) return;
    say("ack", this.#id, this.#unacked);
    this.#unacked = 0;
  }

  #forget(lastWord: Frame["kind"]): void {
    connections.delete(this.#id);
    say(lastWord, this.#id);
  }
}

function moveToBypass({ kind, data }: Frame): void {
  if (kind === "data") bypass.folder += data;
  else if (kind === "switch") obeyAll(new Socket({ fd: bypass.source, writable: false }));
  else {
    // Neither open may wait, since the bypass may have ended.
    bypass.source = openSync(`${bypass.folder}/in`, constants.O_RDONLY | constants.O_NONBLOCK);
    const fd = openSync(`${bypass.folder}/out`, constants.O_WRONLY | constants.O_NONBLOCK);
    say("divert", 0);
    output = new Socket({ fd, readable: false });
  }
}

function obeyAll(source: Readable): void {
  const decoder = new FrameDecoder();
  source.on("data", (chunk: Buffer) => {
    for (const frame of decoder.add(chunk)) (frame.id === 0 ? moveToBypass : obey)(frame);
  });
  source.on("end", () => {
    for (const connection of connections.values()) connection.cut();
    process.exit();
  });
}

function obey({ kind, id, number, data }: Frame): void {
  if (kind === "open") connections.set(id, new Connection(id));
  const connection = connections.get(id);
  if (kind === "open") void reach(number).then((socket) => connection?.join(socket));
  else if (kind === "data") connection?.input.write(data);
  else if (kind === "end") connection?.input.end();
  else if (kind === "ack") connection?.allow(number);
  else if (kind === "reset") {
    connections.delete(id);
    connection?.cut();
    say("reset", id);
  }
}

let lastClientId = FIRST_CLIENT_ID;

function accept(client: Socket): void {
  const id = ++lastClientId;
  const connection = new Connection(id);
  connections.set(id, connection);
  say("open", id);
  connection.join(client.setNoDelay());
}

// The guest's name, so that `pkill node` and `pkill -f node` pass it by.
process.title = "SANDPORT";
obeyAll(process.stdin);
const ready = (): void => say("ready", 0, 1);
if (LISTEN_PORT) createServer({ allowHalfOpen: true }, accept).listen(LISTEN_PORT, "127.0.0.1", ready);
else ready();
