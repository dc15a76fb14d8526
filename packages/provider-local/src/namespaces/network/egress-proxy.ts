import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from "node:http";
import { connect, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { isOpenToSandboxes } from "./destinations.ts";
import { splice } from "./splice.ts";

const MOST_CONNECTIONS = 1024;
const HOP_HEADERS = new Set(["connection", "keep-alive", "proxy-connection", "proxy-authorization", "upgrade", "te"]);

class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** An HTTP proxy to anywhere but the host: plain requests, and CONNECT for everything else. */
export function egressProxy(): Server {
  const server = createServer({ requestTimeout: 0 }, (incoming, response) => {
    forward(incoming, response).catch((error: unknown) => {
      if (response.headersSent) return void response.destroy();
      const { status, message } = refusalOf(error);
      response.writeHead(status, { connection: "close" }).end(message);
    });
  });
  server.on("connect", (incoming: IncomingMessage, client: Duplex, head: Buffer) => {
    client.on("error", () => {});
    tunnel(incoming.url ?? "", client, head).catch((error: unknown) => {
      const { status, message } = refusalOf(error);
      client.resume().end(`HTTP/1.1 ${status} Refused\r\nConnection: close\r\n\r\n${message}`);
    });
  });
  server.maxConnections = MOST_CONNECTIONS;
  return server;
}

async function tunnel(authority: string, client: Duplex, head: Buffer): Promise<void> {
  if (!/:\d+$/.test(authority)) throw new Refusal(400, "CONNECT takes a host and a port.");
  const upstream = await dial(parseTarget(`http://${authority}`));
  client.write("HTTP/1.1 200 Connected\r\n\r\n");
  upstream.write(head);
  splice(client, upstream);
}

async function forward(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const target = parseTarget(incoming.url ?? "");
  const upstream = await dial(target);
  if (response.destroyed) return void upstream.destroy();
  response.on("close", () => upstream.destroy());
  const outgoing = request({
    createConnection: () => upstream,
    method: incoming.method,
    path: target.pathname + target.search,
    headers: { ...endToEnd(incoming), host: target.host },
  });
  outgoing.on("error", () => {});
  const [answer] = (await once(incoming.pipe(outgoing), "response")) as [IncomingMessage];
  response.writeHead(answer.statusCode ?? 502, endToEnd(answer));
  pipeline(answer, response, () => {});
}

function parseTarget(url: string): URL {
  if (url.startsWith("http://") && URL.canParse(url)) return new URL(url);
  throw new Refusal(400, "This is a proxy. It takes absolute http:// addresses, and CONNECT for the rest.");
}

/** Connects to the very addresses that were checked, so that a name cannot change its meaning in between. */
async function dial({ hostname, port }: URL): Promise<Socket> {
  const found = await lookup(hostname.replace(/^\[|\]$/g, ""), { all: true });
  const open = found.filter(({ address }) => isOpenToSandboxes(address));
  if (open.length === 0) throw new Refusal(403, `${hostname} is the host or link-local, and closed to sandboxes.`);
  const socket = connect({
    host: "checked.invalid",
    port: Number(port || 80),
    lookup: (_host, _options, done) => process.nextTick(done, null, open),
    autoSelectFamily: true,
    allowHalfOpen: true,
    noDelay: true,
  });
  await once(socket, "connect");
  return socket.on("error", () => {});
}

function endToEnd({ headers }: IncomingMessage): IncomingMessage["headers"] {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.has(name)));
}

function refusalOf(error: unknown): { status: number; message: string } {
  if (error instanceof Refusal) return { status: error.status, message: `sandport: ${error.message}\n` };
  const { code = "failed" } = error as NodeJS.ErrnoException;
  return { status: 502, message: `sandport: The destination could not be reached (${code}).\n` };
}
