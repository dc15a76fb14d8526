// Passes one HTTP request on, and its answer back. Nothing is held back, and a redirect is the client's to follow.
import { type ClientRequest, type IncomingMessage, type RequestOptions, request, type ServerResponse } from "node:http";
import { type Duplex, pipeline } from "node:stream";
import type { Secret } from "../settings.ts";
import { splice } from "../splice.ts";
import { Refusal, refuseConnection, refuseRequest } from "./refusal.ts";
import { withSecrets } from "./secrets.ts";

export const LONGEST_HEAD_BYTES = 256 * 1024;
const HOP_HEADERS = ["connection", "keep-alive", "proxy-connection", "proxy-authorization", "upgrade", "te"];

/** How a request that has been let through goes on. */
export interface Onward {
  readonly via: Pick<RequestOptions, "agent" | "createConnection">;
  readonly path: string;
  /** Host, and what else the gateway adds. A flat list of names and values. */
  readonly headers: readonly string[];
  readonly secrets: readonly Secret[];
}

export function forwardRequest(incoming: IncomingMessage, response: ServerResponse, onward: Onward): void {
  const outgoing = send(incoming, onward);
  response.on("close", () => response.writableFinished || outgoing.destroy());
  // A server may close a connection that has been idle, which clients know what to do about.
  outgoing.on("error", (error) => (outgoing.reusedSocket ? response.destroy() : refuseRequest(response, error)));
  outgoing.on("response", (answer) => {
    try {
      if (answer.statusCode === 407) throw new Refusal(502, "The host's own proxy wants a user and a password.");
      response.sendDate = false;
      response.writeHead(answer.statusCode ?? 502, answer.statusMessage, headersOf(answer, ["transfer-encoding"]));
      response.flushHeaders();
      pipeline(answer, response, () => {});
    } catch (error) {
      refuseRequest(response, error);
      answer.destroy();
    }
  });
  incoming.pipe(outgoing);
}

export function forwardWebSocket(incoming: IncomingMessage, client: Duplex, onward: Onward): void {
  const upgrade = ["Connection", "Upgrade", "Upgrade", "websocket"];
  const outgoing = send(incoming, { ...onward, headers: [...onward.headers, ...upgrade] }).end();
  const statusOf = ({ statusCode, statusMessage }: IncomingMessage): string =>
    `HTTP/1.1 ${statusCode} ${statusMessage}`;
  client.on("close", () => outgoing.destroy());
  outgoing.on("error", (error) => refuseConnection(client, error));
  outgoing.on("upgrade", (answer, upstream, head) => {
    client.write(headOf(statusOf(answer), answer.rawHeaders));
    upstream.unshift(head);
    splice(client, upstream);
  });
  outgoing.on("response", (answer) => {
    client
      .resume()
      .write(headOf(statusOf(answer), [...headersOf(answer, ["transfer-encoding"]), "Connection", "close"]));
    pipeline(answer, client, () => {});
  });
}

/** The head of a request that asks for another protocol, as it would be without that wish. */
export function withoutUpgrade(incoming: IncomingMessage): Buffer {
  const { method, url, httpVersion } = incoming;
  return headOf(`${method} ${url} HTTP/${httpVersion}`, headersOf(incoming, ["http2-settings"]));
}

function send(incoming: IncomingMessage, { via, path, headers: added, secrets }: Onward): ClientRequest {
  const { method } = incoming;
  // The answer to TRACE is the request itself.
  const usable = method === "TRACE" ? [] : secrets;
  const passed = pairsOf(headersOf(incoming, ["host", "expect"]));
  const headers = [...added, ...passed.flatMap(([name, value]) => [name, withSecrets(name, value, usable)])];
  return request({ ...via, method, path, headers, maxHeaderSize: LONGEST_HEAD_BYTES });
}

/** Those that are meant for the other end, with their order and case. */
function headersOf({ rawHeaders }: IncomingMessage, alsoLeftOut: readonly string[]): string[] {
  const leftOut = [...HOP_HEADERS, ...alsoLeftOut];
  return pairsOf(rawHeaders).flatMap((pair) => (leftOut.includes(pair[0].toLowerCase()) ? [] : pair));
}

function pairsOf(flat: readonly string[]): [name: string, value: string][] {
  return flat.flatMap((name, index): [string, string][] => (index % 2 === 0 ? [[name, flat[index + 1] ?? ""]] : []));
}

function headOf(firstLine: string, headers: readonly string[]): Buffer {
  const lines = [firstLine, ...pairsOf(headers).map((pair) => pair.join(": "))];
  return Buffer.from(`${lines.join("\r\n")}\r\n\r\n`, "latin1");
}
