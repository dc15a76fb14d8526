import { SandboxError } from "@sandport/core";
import { abortedError, messageOf } from "@sandport/core/internal";
import type { Agent, Dispatcher } from "undici";

export interface HttpRequest {
  readonly url: URL;
  readonly method: "GET" | "POST" | "DELETE";
  readonly headers: Record<string, string>;
  readonly body: string | null;
}

export interface HttpReply {
  readonly status: number;
  readonly retryAfter: string | undefined;
  readonly text: string;
}

/** Several times the largest reply that the service sends. */
const REPLY_BYTES = 16 * 1024 * 1024;

/** Deadlines are the core's. Connections outlast an agent's pause for thought, and keep no process alive. */
const CONNECTIONS = { headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 60_000 };

/** Sends a request once, and knows whether any of it left this machine. */
export class Transport {
  #dispatcher: Promise<Dispatcher> | undefined;

  async send(request: HttpRequest, signal: AbortSignal): Promise<HttpReply> {
    this.#dispatcher ??= dispatcherFor(request.url).catch((error: unknown) => {
      this.#dispatcher = undefined;
      const message = `The HTTP client could not be set up (${messageOf(error)}). Check HTTPS_PROXY.`;
      throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none" });
    });
    return exchange(await this.#dispatcher, request, signal);
  }

  /** Requests in flight finish first. A later request connects anew. */
  async close(): Promise<void> {
    const dispatcher = this.#dispatcher;
    this.#dispatcher = undefined;
    void dispatcher?.then((connections) => connections.close()).catch(() => {});
  }
}

async function dispatcherFor(url: URL): Promise<Dispatcher> {
  const mayBeProxied = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"].some((name) => process.env[name]);
  // Plain HTTP is for emulators, and would show the token to a proxy.
  if (mayBeProxied && url.protocol === "https:") return new (await import("undici")).EnvHttpProxyAgent(CONNECTIONS);
  // @ts-expect-error The file has no types. It loads in about a third of the time that all of undici takes.
  const direct: { default: typeof Agent } = await import("undici/lib/dispatcher/agent.js");
  return new direct.default(CONNECTIONS);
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
          if (bytes > REPLY_BYTES) controller.abort(new Error(`the reply is over ${REPLY_BYTES} bytes`));
        },
        onResponseEnd: () => resolve({ ...head, text: Buffer.concat(chunks).toString() }),
        onResponseError: (_, error) => reject(connectionFailure(url, error, sending !== undefined)),
      },
    );
  }).finally(() => signal.removeEventListener("abort", abort));
}

function connectionFailure(url: URL, error: Error, sent: boolean): SandboxError {
  const reason = error.message || String("code" in error ? error.code : error.name);
  const message = sent
    ? `The connection to ${url.host} broke before the reply was complete (${reason}).`
    : `Could not connect to ${url.host} (${reason}). Check the network, HTTPS_PROXY and the location.`;
  return new SandboxError("PROVIDER_UNAVAILABLE", message, {
    effect: sent ? "unknown" : "none",
    retryable: true,
    cause: new Error(reason),
  });
}
