import type { ServerResponse } from "node:http";
import type { Duplex } from "node:stream";

/** The gateway's own answer to a request that it does not pass on. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function unreachable(what: string, cause: unknown): Refusal {
  if (cause instanceof Refusal) return cause;
  const { code = "failed" } = cause as NodeJS.ErrnoException;
  return new Refusal(502, `${what} could not be reached (${code}).`);
}

/** The words are also the status line's, which is all that most clients show of a refused CONNECT. */
function answerTo(error: unknown): { status: number; words: string } {
  const { status, message } = unreachable("The destination", error);
  return { status, words: `sandport: ${message}`.replace(/[^ -~]/g, "?") };
}

export function refuseRequest(response: ServerResponse, error: unknown): void {
  if (response.headersSent) return void response.destroy();
  const { status, words } = answerTo(error);
  response.writeHead(status, words, { "content-type": "text/plain", connection: "close" }).end(`${words}\n`);
}

/** For a connection that the HTTP server has let go of. */
export function refuseConnection(client: Duplex, error: unknown): void {
  const { status, words } = answerTo(error);
  const head = `HTTP/1.1 ${status} ${words}\r\nContent-Length: ${words.length + 1}\r\nConnection: close`;
  client.resume().end(`${head}\r\n\r\n${words}\n`);
}
