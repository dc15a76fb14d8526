import type { IncomingMessage } from "node:http";
import { pipeline, Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import * as z from "zod/mini";
import { invalidInput, parseInput } from "../api/parse-input.ts";
import { abortedError, amend, messageOf, SandboxError, throwIfAborted } from "../api/sandbox-error.ts";
import * as schemas from "../api/schemas.ts";
import type { Tunnel } from "./tunnel.ts";

const requestPath = z.string("must be a string").check(z.startsWith("/", 'must start with "/"'));
const requestInit = z.looseObject({ signal: z.nullish(schemas.signal) }, "must be an object, as for the global fetch");

const WITHOUT_BODY = new Set([204, 205, 304]);
const DECODERS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/** Each request has a connection of its own: on one that was kept, the server's close could cross the request. */
export async function fetchThrough(tunnel: Tunnel, port: number, path: string, init: RequestInit): Promise<Response> {
  const signal = parseInput(requestInit, init, "init").signal ?? undefined;
  const request = parseRequest(`http://localhost:${port}${parseInput(requestPath, path, "path")}`, init);
  const { headers, body } = await contentOf(request, init);
  // Loading it takes longer than all the rest of the core.
  const http = await import("node:http");
  throwIfAborted(signal);

  const connection = tunnel.connect(port, { halfOpen: false });
  const stop = (): void => void connection.destroy();
  let incoming: IncomingMessage | undefined;
  let cut: SandboxError | undefined;
  connection.on("error", (error) => {
    if (SandboxError.is(error) && !incoming?.complete) cut = error;
  });
  const failure = (): SandboxError | undefined =>
    signal?.aborted ? abortedError(signal, connection.reached ? "unknown" : "none") : cut;
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const { url, method } = request;
      const outgoing = http.request(url, { method, headers, signal, createConnection: () => connection });
      outgoing.on("error", reject).on("response", (message) => {
        incoming = message.on("end", stop);
        resolve(message);
      });
      outgoing.on("close", () => reject(new Error("it switched protocols, which takes forward()")));
      if (body instanceof Readable) {
        outgoing.on("close", () => body.destroy());
        body.on("error", (error) => outgoing.destroy(error)).pipe(outgoing);
      } else outgoing.end(body);
    });
    return responseOf(request, response, { port, stop, failure });
  } catch (error) {
    stop();
    throw failure() ?? unanswered(port, error);
  }
}

function parseRequest(url: string, init: RequestInit): Request {
  try {
    return new Request(url, { duplex: "half", ...init, signal: null });
  } catch (error) {
    // The platform's words quote the header's value, which may be a secret.
    throw invalidInput(`init is no valid request: ${messageOf(error).replace(/".*"/s, "a value that")}`);
  }
}

/** Many small servers cannot read a chunked body, so only a stream is sent as one. */
async function contentOf(
  request: Request,
  init: RequestInit,
): Promise<{ headers: Record<string, string>; body?: Buffer | Readable }> {
  const headers: Record<string, string> = {
    accept: "*/*",
    ...Object.fromEntries(request.headers),
    connection: "close",
  };
  if (!request.body) return { headers };
  if (Symbol.asyncIterator in Object(init.body)) {
    const framing = "content-length" in headers ? {} : { "transfer-encoding": "chunked" };
    return { headers: { ...headers, ...framing }, body: Readable.fromWeb(request.body) };
  }
  const body = Buffer.from(await request.arrayBuffer());
  return { headers: { ...headers, "content-length": `${body.length}` }, body };
}

interface Exchange {
  readonly port: number;
  stop(): void;
  /** Why the exchange was cut short, if it was. */
  failure(): SandboxError | undefined;
}

function responseOf(request: Request, incoming: IncomingMessage, exchange: Exchange): Response {
  const { statusCode: status = 0, statusMessage: statusText = "", headersDistinct } = incoming;
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  const empty = request.method === "HEAD" || WITHOUT_BODY.has(status);
  if (empty) exchange.stop();
  const response = new Response(empty ? null : bodyOf(incoming, exchange), { status, statusText, headers });
  return Object.defineProperty(response, "url", { value: request.url });
}

function bodyOf(incoming: IncomingMessage, { port, stop, failure }: Exchange): ReadableStream<Uint8Array> {
  const decoder = DECODERS.get(incoming.headers["content-encoding"]?.toLowerCase() ?? "");
  const chunks = (decoder ? pipeline(incoming, decoder(), () => {}) : incoming)[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      try {
        const next = await chunks.next();
        // Node ends a body that has no stated length in the same way whether it was whole or cut.
        if (next.done && failure()) throw failure();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      } catch (error) {
        stop();
        throw amend(failure() ?? unanswered(port, error), { effect: "applied" });
      }
    },
    cancel: stop,
  });
}

function unanswered(port: number, cause: unknown): SandboxError {
  const message = `The server on port ${port} gave no whole HTTP response (${messageOf(cause)}). It may have acted on the request.`;
  return new SandboxError("OUTCOME_UNKNOWN", message, { effect: "unknown", cause });
}
