import { SandboxError } from "@sandport/core";
import { socketFailure } from "@sandport/core/driver";
import { abortedError, messageOf } from "@sandport/core/internal";
import type { Dispatcher } from "undici";
import {
  CONNECT_REMEDY,
  type HttpReply,
  type HttpRequest,
  IDLE_MS,
  REPLY_BYTES,
  replyTooLong,
  type Transport,
} from "./http.ts";

/** Deadlines are the core's. */
const CONNECTIONS = { headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: IDLE_MS };

/** Through undici, which follows HTTPS_PROXY and NO_PROXY, and tells whether any of a request left this machine. */
export class ProxyTransport implements Transport {
  #dispatcher: Promise<Dispatcher> | undefined;

  async send(request: HttpRequest, signal: AbortSignal): Promise<HttpReply> {
    this.#dispatcher ??= openDispatcher().catch((error: unknown) => {
      this.#dispatcher = undefined;
      const message = `The HTTP client could not be set up (${messageOf(error)}). Check HTTPS_PROXY.`;
      throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none" });
    });
    return exchange(await this.#dispatcher, request, signal);
  }

  async close(): Promise<void> {
    const dispatcher = this.#dispatcher;
    this.#dispatcher = undefined;
    void dispatcher?.then((connections) => connections.close()).catch(() => {});
  }
}

async function openDispatcher(): Promise<Dispatcher> {
  return new (await import("undici")).EnvHttpProxyAgent(CONNECTIONS);
}

function exchange(dispatcher: Dispatcher, { url, ...request }: HttpRequest, signal: AbortSignal): Promise<HttpReply> {
  let sending: Dispatcher.DispatchController | undefined;
  let abort = (): void => {};
  return new Promise<HttpReply>((resolve, reject) => {
    abort = () => {
      const error = abortedError(signal, sending ? "unknown" : "none");
      reject(error);
      sending?.abort(error);
    };
    if (signal.aborted) return abort();
    signal.addEventListener("abort", abort, { once: true });

    const chunks: Buffer[] = [];
    let bytes = 0;
    let head = { status: 0, retryAfter: undefined as string | undefined };
    dispatcher.dispatch(
      { ...request, origin: url.origin, path: url.pathname + url.search, idempotent: false },
      {
        // Called on an open connection, just before the first byte is written.
        onRequestStart(controller) {
          sending = controller;
          if (signal.aborted) abort();
        },
        onResponseStart(_, status, headers) {
          head = { status, retryAfter: headers["retry-after"]?.toString() };
        },
        onResponseData(controller, chunk) {
          chunks.push(chunk);
          bytes += chunk.length;
          if (bytes > REPLY_BYTES) controller.abort(replyTooLong());
        },
        onResponseEnd: () => resolve({ ...head, text: Buffer.concat(chunks).toString() }),
        onResponseError: (_, error) =>
          reject(socketFailure(error, { service: url.host, remedy: CONNECT_REMEDY, sent: sending !== undefined })),
      },
    );
  }).finally(() => signal.removeEventListener("abort", abort));
}
