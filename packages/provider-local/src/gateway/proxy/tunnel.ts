// What becomes of a CONNECT. Its target, the name in a TLS hello and the Host of a request that can be read must agree,
// because one server may answer for many names.
import { Agent, type IncomingMessage } from "node:http";
import { isIP, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { TLSSocket } from "node:tls";
import type { EgressSettings, Secret } from "../settings.ts";
import { splice } from "../splice.ts";
import type { Authority } from "./authority.ts";
import type { Dialer } from "./dialer.ts";
import { readOpening } from "./first-bytes.ts";
import type { Onward } from "./forward.ts";
import { Refusal } from "./refusal.ts";
import { secretsFor } from "./secrets.ts";
import { parseTarget, type Target } from "./target.ts";

/** The TLS alert "unrecognized name". */
const WRONG_NAME = Uint8Array.of(0x15, 3, 3, 0, 2, 2, 112);

export interface TunnelContext {
  readonly settings: EgressSettings;
  readonly dialer: Dialer;
  /** There is one if there are secrets. */
  readonly authority: Authority | undefined;
  /** Has the proxy read requests from a stream, and ask `route` where each goes. */
  serve(stream: Duplex, route: (incoming: IncomingMessage) => Onward): void;
}

/** Fails only before the client has been answered. */
export async function openTunnel(context: TunnelContext, target: Target, client: Duplex): Promise<void> {
  const { settings, dialer, authority } = context;
  const { host } = target;
  const secrets = secretsFor(settings, host);
  const secureContext = secrets.length > 0 ? await authority?.contextFor(host) : undefined;
  const upstream = await dialer.connect(target);
  client.write("HTTP/1.1 200 Connected\r\n\r\n");
  if (!settings.domains && !secureContext) return splice(client, upstream);

  const opening = await readOpening(client);
  const isForged = opening?.is === "tls" && !isSameName(opening.serverName, host);
  if (!opening || isForged || client.destroyed) {
    upstream.destroy();
    client.resume().end(isForged ? WRONG_NAME : undefined);
  } else if (opening.is === "other") {
    serveRequests(context, client, { target, upstream, secrets: [], prepare: async (socket) => socket });
  } else if (opening.is === "tls" && secureContext) {
    const opened = new TLSSocket(client, { isServer: true, secureContext, ALPNProtocols: ["http/1.1"] });
    serveRequests(context, opened, { target, upstream, secrets, prepare: (socket) => dialer.secure(socket, target) });
  } else splice(client, upstream);
}

/** An address is never sent as a name. */
function isSameName(serverName: string | undefined, host: string): boolean {
  return serverName === undefined ? isIP(host) > 0 : serverName.toLowerCase().replace(/\.$/, "") === host;
}

interface Server {
  readonly target: Target;
  /** Already connected, for the first request. */
  readonly upstream: Socket;
  readonly secrets: readonly Secret[];
  prepare(socket: Socket): Promise<Socket>;
}

function serveRequests({ dialer, serve }: TunnelContext, client: Duplex, server: Server): void {
  const { target, upstream, secrets, prepare } = server;
  const unused = [upstream];
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  async function connect(): Promise<Socket> {
    const early = unused.pop();
    if (early?.readable) return prepare(early);
    early?.destroy();
    return prepare(await dialer.connect(target));
  }
  Object.assign(agent, {
    createConnection(_options: object, done: (error: unknown, socket?: Socket) => void): void {
      connect().then((socket) => (client.destroyed ? socket.destroy() : done(null, socket)), done);
    },
  });
  client.on("close", () => {
    upstream.destroy();
    agent.destroy();
  });
  serve(client, ({ url: path = "", headers: { host = "" } }) => {
    if (!path.startsWith("/")) throw new Refusal(400, "A request in a tunnel must begin with its path.");
    const named = parseTarget(host).host;
    if (named !== target.host) throw new Refusal(403, `A connection to ${target.host} cannot ask for ${named}.`);
    return { via: { agent }, path, headers: ["Host", host], secrets };
  });
}
