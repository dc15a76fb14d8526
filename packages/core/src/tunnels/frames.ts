// What the host and a relay say to each other. A client brings its own relay, so nothing here is stored or versioned.
//
// A frame is the line "KIND CONNECTION NUMBER". After `data` come NUMBER bytes and a line end.
//
//   both ways     data     bytes of the connection
//                 ack      NUMBER more bytes were passed on, so as many more may be sent
//                 end      no more data will come
//                 reset    the connection is cut. A relay answers one with another
//   to a relay    open     connect to port NUMBER. Data may follow at once
//                 divert   write to the bypass from now on. The data before it, of connection 0, was its folder
//                 switch   read from the bypass from now on. This is the last frame of the job's input
//   from a relay  ready    its first frame. NUMBER is 1 if it can take a bypass
//                 divert   the last frame of the job's output
//                 open     a client has connected to SANDPORT_LISTEN_PORT, on which a relay listens if that is set
//                 refused  nothing listens
//                 shut     all data and the host's `end` have been passed on

const KINDS = ["data", "ack", "end", "reset", "open", "ready", "refused", "shut", "divert", "switch"] as const;

export interface Frame {
  readonly kind: (typeof KINDS)[number];
  readonly id: number;
  readonly number: number;
  readonly data?: Buffer;
}

/** The most that either side sends on one connection before it hears an `ack`. */
export const WINDOW_BYTES = 8 * 1024 * 1024;
/** An `ack` costs a request, so one is sent only for this much. */
export const ackBytesOf = (windowBytes: number): number => windowBytes / 4;
/** A relay numbers its clients from here, above all of the host's connections. */
export const FIRST_CLIENT_ID = 1_000_000_000;

const LONGEST_HEADER_BYTES = 64;
/** A job's output holds back what may be the start of a UTF-8 character, so data must never be last. */
const LINE_END = Buffer.from("\n");

export function encodeFrame({ kind, id, number, data }: Frame): Buffer[] {
  const header = Buffer.from(`${kind} ${id} ${number}\n`);
  return data ? [header, data, LINE_END] : [header];
}

/** Gives data as it comes, so one frame that was sent may arrive as several. */
export class FrameDecoder {
  #header = "";
  #id = 0;
  #bytesToCome = 0;

  *add(chunk: Buffer): Generator<Frame> {
    for (let at = 0; at < chunk.length; ) {
      if (this.#bytesToCome > 0) {
        const data = chunk.subarray(at, at + this.#bytesToCome);
        at += data.length;
        this.#bytesToCome -= data.length;
        yield { kind: "data", id: this.#id, number: data.length, data };
        continue;
      }
      const lineEnd = chunk.indexOf(LINE_END, at);
      this.#header += chunk.toString("latin1", at, lineEnd < 0 ? chunk.length : lineEnd);
      if (this.#header.length > LONGEST_HEADER_BYTES) throw new Error("a frame's header is too long");
      if (lineEnd < 0) return;
      at = lineEnd + 1;
      const frame = this.#header === "" ? undefined : parseHeader(this.#header);
      this.#header = "";
      if (frame?.kind === "data") [this.#id, this.#bytesToCome] = [frame.id, frame.number];
      else if (frame) yield frame;
    }
  }
}

/** With no zod, since the relay for Node carries this file into the sandbox. */
function parseHeader(header: string): Frame {
  const [, word, id, number] = /^([a-z]+) (\d{1,15}) (\d{1,15})$/.exec(header) ?? [];
  const kind = KINDS.find((known) => known === word);
  if (!kind) throw new Error(`${JSON.stringify(header)} is no frame`);
  return { kind, id: Number(id), number: Number(number) };
}
