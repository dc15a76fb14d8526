import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import type { HttpHandler } from "msw";
import type { Msw } from "./load-msw.ts";

/** One cloud's API, as the bridge serves it. */
export interface Service<Options> {
  /** The first route that matches answers. A handler resets the connection with `HttpResponse.error()`. */
  routes(msw: Msw): readonly Route[];
  /** The cloud's own words for an injected status. */
  refusal(status: 429 | 500 | 503, operation: string): Response;
  /** The provider's options for an emulator at `url`. */
  options(url: string): Options;
  /** Takes over a connection that asks for another protocol. No fault reaches it. */
  upgrade?(incoming: IncomingMessage, socket: Duplex, head: Buffer): void;
  sandboxIds(): string[];
  replace(sandboxId: string): Promise<void>;
  /** Ends every sandbox. Called once, after the last connection has closed. */
  close(): Promise<void>;
}

export interface Route {
  /** Names the request in the log and to `inject`. Routes may share a name. */
  readonly operation: string;
  readonly handler: HttpHandler;
}
