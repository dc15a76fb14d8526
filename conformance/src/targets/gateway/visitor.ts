// A client inside a sandbox, whatever programs its image has: it runs here, and `forward` brings it to the proxy's port.
import { once } from "node:events";
import { type ClientRequest, type IncomingMessage, type RequestOptions, request } from "node:http";
import type { Socket } from "node:net";
import { text } from "node:stream/consumers";
import { connect as connectTls, type TLSSocket } from "node:tls";
import type { AnySandbox } from "../../suite/backend.ts";
import { sh } from "../../suite/checks.ts";
import type { Trial } from "../../suite/trial.ts";

export interface Visitor {
  /** A plain request, sent to the proxy. */
  plain(url: string, options?: RequestOptions): Promise<string>;
  /** Fails with the status line of a refusal. */
  tunnel(authority: string): Promise<Socket>;
  /** Trusts what the sandbox's programs are told to. */
  secure(host: string, servername?: string): Promise<TLSSocket>;
}

export async function visitorIn(t: Trial, box: AnySandbox): Promise<Visitor> {
  const [proxy = "", ...authorities] = (await sh(box, 'echo "$https_proxy"; cat "$NODE_EXTRA_CA_CERTS"')).split("\n");
  const forward = await box.forward(Number(new URL(proxy).port));
  t.defer(() => forward.close());
  const toProxy = { host: forward.host, port: forward.port, agent: false };

  async function tunnel(path: string): Promise<Socket> {
    const asking = request({ ...toProxy, method: "CONNECT", path }).end();
    const [{ statusCode, statusMessage }, socket] = (await once(asking, "connect")) as [IncomingMessage, Socket];
    // A refused one stays open too, and is reset when its sandbox ends.
    socket.on("error", () => {});
    t.defer(() => socket.destroy());
    if (statusCode !== 200) throw new Error(`${statusCode} ${statusMessage}`);
    return socket;
  }
  return {
    tunnel,
    plain: (path, options) => answerTo(request({ ...toProxy, path, ...options }).end()),
    async secure(host, servername = host) {
      const socket = connectTls({ socket: await tunnel(`${host}:443`), servername, ca: authorities.join("\n") });
      await once(socket, "secureConnect");
      return socket.on("error", () => {});
    },
  };
}

/** It leaves the connection open for another. */
export function requestOver(socket: Socket, host: string, { headers, ...options }: RequestOptions = {}): ClientRequest {
  return request({
    createConnection: () => socket,
    ...options,
    headers: { host, connection: "keep-alive", ...headers },
  });
}

/** The status and the body, or where it redirects to. */
export async function answerTo(sent: ClientRequest): Promise<string> {
  const [answer] = (await once(sent, "response")) as [IncomingMessage];
  return `${answer.statusCode} ${(await text(answer)) || answer.headers.location}`.trim();
}
