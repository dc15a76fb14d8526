// What a client says first in a tunnel, by which the gateway knows its protocol and the server that it is after.
import { Duplex } from "node:stream";
import { createSecureContext, type SecureContext, TLSSocket } from "node:tls";

const TLS_HANDSHAKE = 0x16;
/** A whole line, and none that a web server could take for a request with a strange method. */
const SSH_BANNER = /^SSH-2\.0-(?![^\n]*HTTP\/)[ -~]{1,245}\r?\n/i;
const LONGEST_HELLO_BYTES = 64 * 1024;

export type Opening =
  { readonly is: "tls"; readonly serverName: string | undefined } | { readonly is: "ssh" | "other" };

let noCertificate: SecureContext | undefined;

/** Puts back what it read. Undefined if the client hangs up first. */
export async function readOpening(client: Duplex): Promise<Opening | undefined> {
  const first = await nextChunk(client);
  if (!first) return undefined;
  if (first[0] === TLS_HANDSHAKE) return readHello(client, first);
  client.unshift(first);
  return { is: SSH_BANNER.test(first.toString("latin1", 0, 256)) ? "ssh" : "other" };
}

/** A TLS server with nobody to answer to does the parsing, however the hello is split. It fails if there is no name. */
async function readHello(client: Duplex, first: Buffer): Promise<Opening | undefined> {
  const wire = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
  let opening: Opening | undefined;
  const parsed = new Promise<void>((resolve) => {
    const finish = (serverName?: string): void => {
      opening ??= { is: "tls", serverName };
      resolve();
    };
    noCertificate ??= createSecureContext();
    const parser = new TLSSocket(wire, { isServer: true, secureContext: noCertificate, SNICallback: finish });
    parser.on("error", () => finish()).on("close", () => finish());
  });
  const chunks: Buffer[] = [];
  let bytes = 0;
  for (let chunk: Buffer | undefined = first; chunk && bytes < LONGEST_HELLO_BYTES; ) {
    chunks.push(chunk);
    bytes += chunk.length;
    wire.push(chunk);
    chunk = await nextChunk(client, parsed);
  }
  const found = opening;
  wire.destroy();
  if (found) client.unshift(Buffer.concat(chunks));
  return found;
}

/** Leaves the stream paused. Undefined at its end, or once `enough` has resolved. */
function nextChunk(stream: Duplex, enough?: Promise<void>): Promise<Buffer | undefined> {
  return new Promise((resolve) => {
    let settled = false;
    const settle = (chunk?: Buffer): void => {
      if (settled) return;
      settled = true;
      stream.pause().off("data", settle).off("end", giveUp).off("close", giveUp);
      resolve(chunk);
    };
    const giveUp = (): void => settle();
    stream.on("data", settle).on("end", giveUp).on("close", giveUp).resume();
    if (!stream.readable) giveUp();
    void enough?.then(giveUp);
  });
}
