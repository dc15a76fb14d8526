// A company's proxy on loopback, behind which every name has a web server. A gateway refuses the host's own addresses,
// so this is how a test reaches a server of its own with no network namespace. Use names that end in ".invalid".
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { TLSSocket } from "node:tls";
import { createAuthority } from "../../src/gateway/proxy/authority.ts";

/** Its certificate is from an authority that nobody trusts. */
export const IMPOSTOR = "impostor.invalid";
/** The proxy itself refuses it. */
export const BLOCKED = "blocked.invalid";
const CREDENTIALS = `Basic ${btoa("staff:p@ss word")}`;

export interface Visit {
  readonly secure: boolean;
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
}

export interface SmallInternet {
  /** What a host in that company has set. */
  readonly variables: Readonly<Record<string, string | undefined>>;
  /** The company's certificate authority, in PEM. */
  readonly authority: string;
  /** Every host that the proxy was asked for. */
  readonly asked: readonly string[];
  readonly visits: readonly Visit[];
  close(): void;
}

/** A server answers with its Host. Its /echo streams a request's body back, and /to/URL redirects. */
export async function startSmallInternet(folder: string): Promise<SmallInternet> {
  const [company, stranger] = await Promise.all([createAuthority(), createAuthority()]);
  const asked: string[] = [];
  const visits: Visit[] = [];
  const sockets = new Set<Duplex>();
  const note = ({ socket, url = "", headers }: IncomingMessage): unknown =>
    visits.push({ secure: socket instanceof TLSSocket, path: url.replace(/^http:\/\/[^/]+/, ""), headers });

  function serve(request: IncomingMessage, response: ServerResponse): void {
    note(request);
    const [, location] = /\/to\/(.+)/.exec(request.url ?? "") ?? [];
    if (location) response.writeHead(302, { location }).end();
    else if (request.url?.endsWith("/echo")) request.pipe(response);
    else response.end(`this is ${request.headers.host}`);
  }
  const web = createServer(serve).on("upgrade", (request, socket) => {
    note(request);
    socket.write("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n");
    socket.on("error", () => {}).pipe(socket);
  });

  function admits({ headers }: IncomingMessage, host: string): boolean {
    asked.push(host);
    return headers["proxy-authorization"] === CREDENTIALS && host !== BLOCKED;
  }
  const proxy = createServer((request, response) => {
    if (admits(request, new URL(request.url ?? "").hostname)) serve(request, response);
    else response.writeHead(403).end();
  });
  proxy.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  proxy.on("connect", async (request, socket) => {
    const [host = "", port] = (request.url ?? "").split(":");
    if (!admits(request, host)) return void socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    const secureContext = await (host === IMPOSTOR ? stranger : company).contextFor(host);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    web.emit("connection", port === "443" ? new TLSSocket(socket, { isServer: true, secureContext }) : socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");

  const url = `http://staff:p%40ss%20word@127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const NODE_EXTRA_CA_CERTS = join(folder, "company.pem");
  writeFileSync(NODE_EXTRA_CA_CERTS, company.certificate);
  return {
    variables: { http_proxy: url, https_proxy: url, no_proxy: undefined, NO_PROXY: undefined, NODE_EXTRA_CA_CERTS },
    authority: company.certificate,
    asked,
    visits,
    close() {
      proxy.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
