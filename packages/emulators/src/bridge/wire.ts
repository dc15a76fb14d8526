import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";

/** Above the largest request that either cloud takes. */
const LARGEST_BODY_BYTES = 128 * 1024 * 1024;
/** Invalid in JSON, in base64 and in UTF-8, and fatal to a checksum. */
const NOISE = Buffer.from([0x00, 0xff, 0x01, 0xfe]);

/** Reads a request whole, so that it can be delivered late or twice. */
export async function receive(incoming: IncomingMessage, origin: string): Promise<(signal: AbortSignal) => Request> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > LARGEST_BODY_BYTES) throw new RangeError("The request is larger than any cloud takes.");
    chunks.push(chunk);
  }
  const { method = "GET", url = "/", headersDistinct } = incoming;
  const headers = Object.entries(headersDistinct).map(([name, values = []]): [string, string] => [name, values.join()]);
  const body = bytes === 0 || method === "GET" || method === "HEAD" ? null : Buffer.concat(chunks);
  return (signal) => new Request(`${origin}${url}`, { method, headers, body, signal });
}

export function reset({ socket }: ServerResponse): void {
  if (!socket || socket.destroyed) return;
  // Node cannot reset a socket that is shutting down. It would never close it, and spin at exit waiting for that.
  if (socket.writableEnded) socket.destroy();
  else socket.resetAndDestroy();
}

/** Sends the headers at once, and the body as it comes. */
export async function send(response: Response, outgoing: ServerResponse): Promise<void> {
  if (response.type === "error") return reset(outgoing);
  outgoing.writeHead(response.status, Object.fromEntries(response.headers));
  if (!response.body) return void outgoing.end();
  outgoing.flushHeaders();
  await pipeline(response.body, outgoing);
}

export async function sendCut(response: Response, outgoing: ServerResponse): Promise<void> {
  const body = Buffer.from(await response.arrayBuffer());
  if (body.length === 0) return reset(outgoing);
  outgoing.writeHead(response.status, { ...Object.fromEntries(response.headers), "content-length": body.length });
  outgoing.write(body.subarray(0, body.length >> 1), () => outgoing.destroy());
}

export async function sendGarbled(response: Response, outgoing: ServerResponse): Promise<void> {
  if (response.type === "error") return reset(outgoing);
  const body = Buffer.from(await response.arrayBuffer());
  const middle = body.length >> 1;
  const garbled = Buffer.concat([body.subarray(0, middle), NOISE, body.subarray(middle + NOISE.length)]);
  outgoing.writeHead(response.status, { ...Object.fromEntries(response.headers), "content-length": garbled.length });
  outgoing.end(garbled);
}
