// A container with no network has one way to its gateway: an attached exec. That passes gVisor and an engine's virtual
// machine alike, which a mounted socket does not.
import { once } from "node:events";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { SandboxError } from "@sandport/core";
import {
  Connection,
  encodeFrame,
  FIRST_CLIENT_ID,
  type Frame,
  FrameDecoder,
  relayProgram,
  unsupported,
} from "@sandport/core/internal";
import { PROXY_PORT } from "../../gateway/variables.ts";
import perlRelay from "../../generated/docker-perl-relay.ts";
import type { Engine } from "../engine/engine.ts";
import { askScript, attachScript } from "../engine/exec.ts";
import { FrameReader } from "../engine/frames.ts";
import { RELAY_FILE } from "./inside.ts";

/** Nothing trusts a relay, so what it can make the gateway hold is bounded by these. */
const WINDOW_BYTES = 1024 * 1024;
const MOST_CLIENTS = 512;

/** Perl comes first: it starts soonest, takes least memory, and is all that Debian's and Ubuntu's images have. */
const START = `echo $$ >${RELAY_FILE}.next
if perl -MSocket -MFcntl -MErrno -e 1; then exec perl -e 'eval $ENV{SANDPORT_PERL_RELAY}; die $@'; fi
exec "$(command -v bash || echo sh)" -c 'trap "[ \\$? != 69 ] || echo refused 0 0" EXIT; eval "$SANDPORT_RELAY"'`;

export interface RelayOptions {
  readonly engine: Engine;
  readonly id: string;
  /** Takes each client of the proxy's port. Without it, nothing listens there. */
  readonly onClient: ((client: Duplex) => void) | undefined;
}

/** The gateway's end of a program in the container that carries connections both ways. */
export class Relay {
  readonly ended: Promise<unknown>;
  readonly #options: RelayOptions;
  readonly #socket: Socket;
  readonly #connections = new Map<number, Connection>();
  #clients = 0;
  #lastId = 0;

  static async start(options: RelayOptions, signal: AbortSignal): Promise<Relay> {
    const { engine, id, onClient } = options;
    const { script, env } = relayProgram(WINDOW_BYTES, onClient && PROXY_PORT);
    const programs = { ...env, SANDPORT_RELAY: script, SANDPORT_PERL_RELAY: perlRelay };
    const socket = await attachScript(engine, id, { text: START, env: programs }, signal);
    const relay = new Relay(options, socket);
    try {
      await Promise.race([
        once(socket, "relay-ready", { signal }),
        relay.ended.then(() => Promise.reject(endedEarly())),
      ]);
      await askScript(engine, id, { text: `mv -f ${RELAY_FILE}.next ${RELAY_FILE}; echo done` }, signal);
      return relay;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }

  private constructor(options: RelayOptions, socket: Socket) {
    this.#options = options;
    this.#socket = socket;
    const [stream, decoder] = [new FrameReader(), new FrameDecoder()];
    socket.on("data", (chunk: Buffer) => {
      try {
        for (const output of stream.stdout(chunk)) for (const frame of decoder.add(output)) this.#receive(frame);
      } catch (error) {
        socket.destroy(error as Error);
      }
    });
    socket.on("error", () => {}).on("end", () => socket.destroy());
    this.ended = new Promise((resolve) => socket.on("close", resolve)).then(() => {
      for (const connection of this.#connections.values()) connection.fail(endedEarly());
    });
  }

  connect(port: number): Duplex {
    const id = (this.#lastId % (FIRST_CLIENT_ID - 1)) + 1;
    this.#lastId = id;
    this.#send({ kind: "open", id, number: port });
    const connection = this.#add(id, port);
    if (this.#socket.destroyed) connection.fail(endedEarly());
    return connection;
  }

  #receive(frame: Frame): void {
    const { kind, id } = frame;
    if (kind === "open") this.#accept(id);
    else if (kind === "ready") this.#socket.emit("relay-ready");
    else if (kind === "refused" && id === 0) throw lacksMeans();
    else this.#connections.get(id)?.receive(frame);
  }

  #accept(id: number): void {
    const { onClient } = this.#options;
    if (!onClient || id < FIRST_CLIENT_ID || this.#connections.has(id) || this.#clients >= MOST_CLIENTS) {
      this.#send({ kind: "reset", id, number: 0 });
      return;
    }
    this.#clients++;
    onClient(this.#add(id, PROXY_PORT).on("close", () => this.#clients--));
  }

  #add(id: number, port: number): Connection {
    const connection = new Connection({
      id,
      port,
      halfOpen: true,
      windowBytes: WINDOW_BYTES,
      sandboxId: this.#options.id,
      send: (frame) => this.#send(frame),
      release: (cut) => {
        this.#connections.delete(id);
        if (cut) this.#send({ kind: "reset", id, number: 0 });
      },
    });
    this.#connections.set(id, connection);
    return connection.on("error", () => {});
  }

  #send(frame: Frame): void {
    const socket = this.#socket;
    // Only a relay that acknowledges what it has not read gets this far behind.
    if (socket.writableLength > MOST_CLIENTS * WINDOW_BYTES) socket.destroy();
    if (!socket.writable) return;
    socket.cork();
    for (const piece of encodeFrame(frame)) socket.write(piece);
    process.nextTick(() => socket.uncork());
  }
}

function lacksMeans(): SandboxError {
  return unsupported(
    "With a list of domains, secrets, or ports and no egress, the image needs perl, python3, node or busybox's nc. Install one in it.",
  );
}

function endedEarly(): SandboxError {
  const message = "The program that joins the container to its gateway has ended. The sandbox may be out of memory.";
  return new SandboxError("SANDBOX_UNREACHABLE", message, { effect: "none", retryable: true });
}
