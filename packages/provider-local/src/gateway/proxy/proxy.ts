import { createServer, type IncomingMessage, type Server } from "node:http";
import type { Duplex } from "node:stream";
import type { EgressSettings } from "../settings.ts";
import type { Authority } from "./authority.ts";
import { Dialer, type PlainRoute } from "./dialer.ts";
import { forwardRequest, forwardWebSocket, LONGEST_HEAD_BYTES, type Onward, withoutUpgrade } from "./forward.ts";
import { Refusal, refuseConnection, refuseRequest } from "./refusal.ts";
import { secretsFor } from "./secrets.ts";
import { parseTarget } from "./target.ts";
import { openTunnel, type TunnelContext } from "./tunnel.ts";

const MOST_CONNECTIONS = 1024;

/** An HTTP proxy: plain requests, and CONNECT for everything else. `trusted` is the host's authorities, in PEM. */
export function egressProxy(settings: EgressSettings, trusted: string, authority?: Authority): Server {
  const dialer = new Dialer(settings, trusted);
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: LONGEST_HEAD_BYTES });
  /** The streams that are the inside of a tunnel. */
  const routes = new WeakMap<Duplex, (incoming: IncomingMessage) => Onward>();
  const readRequests = (stream: Duplex): unknown => server.emit("connection", stream) && stream.resume();
  const serve: TunnelContext["serve"] = (stream, route) => {
    routes.set(stream, route);
    readRequests(stream);
  };
  const route = async (incoming: IncomingMessage): Promise<Onward> =>
    routes.get(incoming.socket)?.(incoming) ?? routeByUrl(dialer, settings, incoming);

  async function connect({ url = "" }: IncomingMessage, client: Duplex): Promise<void> {
    if (routes.has(client) || !/:\d+$/.test(url)) throw new Refusal(400, "CONNECT takes a host and a port, once.");
    await openTunnel({ settings, dialer, authority, serve }, parseTarget(url), client);
  }

  server.on("request", (incoming, response) => {
    route(incoming)
      .then((onward) => forwardRequest(incoming, response, onward))
      .catch((error: unknown) => refuseRequest(response, error));
  });
  server.on("connect", (incoming, client, head) => {
    client.on("error", () => {}).unshift(head);
    connect(incoming, client).catch((error: unknown) => refuseConnection(client, error));
  });
  server.on("upgrade", (incoming, client, head) => {
    client.on("error", () => {}).unshift(head);
    if (incoming.headers.upgrade?.toLowerCase() === "websocket") {
      route(incoming)
        .then((onward) => forwardWebSocket(incoming, client, onward))
        .catch((error: unknown) => refuseConnection(client, error));
      return;
    }
    // In HTTP/2, which some clients offer with every plain request, they could go on to name any host.
    client.unshift(withoutUpgrade(incoming));
    readRequests(client);
  });
  server.maxConnections = MOST_CONNECTIONS;
  return server;
}

/** The URL says where it goes, and also sets Host. Some clients, such as axios and busybox's wget, ask so for HTTPS too. */
async function routeByUrl(dialer: Dialer, settings: EgressSettings, incoming: IncomingMessage): Promise<Onward> {
  const { url = "", socket: client } = incoming;
  const [, tls, authority, rest = ""] = /^(?:http|ws)(s?):\/\/(?:[^/?#]*@)?([^/?#]+)(.*)$/i.exec(url) ?? [];
  if (!authority) throw new Refusal(400, "This is a proxy. It takes absolute HTTP addresses, and CONNECT.");
  const target = parseTarget(authority, tls ? "https" : "http");
  const { socket, proxyHeaders }: PlainRoute = tls
    ? { socket: await dialer.secure(await dialer.connect(target), target) }
    : await dialer.routePlain(target);
  if (client.destroyed) socket.destroy();
  const { host } = new URL(`${tls ? "https" : "http"}://${authority}`);
  const path = rest.startsWith("/") ? rest : `/${rest}`;
  return {
    via: { createConnection: () => socket },
    path: proxyHeaders ? `http://${host}${path}` : path,
    headers: ["Host", host, ...(proxyHeaders ?? [])],
    secrets: tls ? secretsFor(settings, target.host) : [],
  };
}
