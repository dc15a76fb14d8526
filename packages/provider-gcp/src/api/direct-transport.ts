import { once } from "node:events";
import type { Agent, IncomingMessage } from "node:http";
import { socketFailure } from "@sandport/core/driver";
import { abortedError, throwIfAborted } from "@sandport/core/internal";
import { CONNECT_REMEDY, type HttpReply, type HttpRequest, IDLE_MS, readText, type Transport } from "./http.ts";

/** Through Node's own client, which loads in a fraction of the time that undici takes. */
export class DirectTransport implements Transport {
  #agent: Agent | undefined;

  async send({ url, method, headers, body }: HttpRequest, signal: AbortSignal): Promise<HttpReply> {
    const isSecure = url.protocol === "https:";
    const client = isSecure ? await import("node:https") : await import("node:http");
    throwIfAborted(signal);
    // The timeout closes idle connections only, and those keep no process alive.
    this.#agent ??= new client.Agent({ keepAlive: true, timeout: IDLE_MS });
    let sent = false;
    try {
      const request = client.request(url, { method, headers, agent: this.#agent, signal });
      request.once("socket", (socket) => {
        if (request.reusedSocket || !socket.connecting) sent = true;
        else socket.once(isSecure ? "secureConnect" : "connect", () => (sent = true));
      });
      // A failure after the head has come shows in the body.
      request.on("error", () => {}).end(body ?? undefined);
      const [reply] = (await once(request, "response")) as [IncomingMessage];
      return { status: reply.statusCode ?? 0, retryAfter: reply.headers["retry-after"], text: await readText(reply) };
    } catch (error) {
      if (signal.aborted) throw abortedError(signal, sent ? "unknown" : "none");
      throw socketFailure(error, { service: url.host, remedy: CONNECT_REMEDY, sent });
    }
  }

  async close(): Promise<void> {
    const agent = this.#agent;
    if (!agent) return;
    this.#agent = undefined;
    agent.maxFreeSockets = 0;
    for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
  }
}
