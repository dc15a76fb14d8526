import { type DriverContext, readPages } from "@sandport/core/driver";
import * as z from "zod/mini";
import type { Settings } from "../options.ts";
import { Credentials } from "./credentials.ts";
import type { HttpReply, HttpRequest, Transport } from "./http.ts";
import { parseReply } from "./json.ts";
import { ignoreMissing, type Refusal, refusalOf, serviceFailure } from "./refusal.ts";
import { transportFor } from "./transport.ts";

export interface ApiRequest<T> {
  readonly method: HttpRequest["method"];
  /** A resource's name, with its verb or query if it has one. */
  readonly path: string;
  readonly body?: object;
  readonly reply: z.ZodMiniType<T>;
  /** Has the first say on an error reply. */
  readonly explain?: (refusal: Refusal) => Error | undefined;
}

/** The REST API. Retries are for the caller, with `context.read` and `context.write`, except within a list. */
export class Api {
  readonly context: DriverContext;
  readonly credentials: Credentials;
  readonly #settings: Settings;
  #transport: Transport | undefined;

  constructor(settings: Settings, context: DriverContext) {
    this.context = context;
    this.credentials = new Credentials(settings);
    this.#settings = settings;
  }

  async call<T>(request: ApiRequest<T>, signal: AbortSignal): Promise<T> {
    const [, project = "", , location = this.#settings.location] = request.path.split("/");
    const base = this.#settings.endpoint ?? `https://${location}-aiplatform.${await this.credentials.universe()}`;
    const url = new URL(`${base}/v1/${request.path}`);
    const body = request.body ? JSON.stringify(request.body) : null;
    this.#transport ??= transportFor(this.#settings);
    const transport = this.#transport;
    const send = (headers: Record<string, string>): Promise<HttpReply> =>
      transport.send(
        {
          url,
          method: request.method,
          body,
          headers: body ? { ...headers, "content-type": "application/json" } : headers,
        },
        signal,
      );

    const headers = await this.credentials.headers();
    let reply = await send(headers);
    if (reply.status === 401 && !request.explain?.(refusalOf(reply))) {
      this.credentials.forgetToken();
      const renewed = await this.credentials.headers();
      if (renewed.authorization !== headers.authorization) reply = await send(renewed);
    }
    if (reply.status >= 200 && reply.status < 300) return parseReply(request.reply, reply.text, "Google Cloud's reply");
    const refusal = refusalOf(reply);
    throw request.explain?.(refusal) ?? serviceFailure(refusal, this.#settings.project ?? project);
  }

  /** Undefined for a resource that is not there. */
  get<T>(path: string, reply: z.ZodMiniType<T>, signal: AbortSignal): Promise<T | undefined> {
    return this.call({ method: "GET", path, reply }, signal).catch(ignoreMissing);
  }

  /** An item that cannot be read is left out: others keep things of their own in the same project and engine. */
  list<T>(parent: string, collection: string, item: z.ZodMiniType<T>, signal: AbortSignal): Promise<T[]> {
    const reply = z.looseObject({
      [collection]: z.optional(z.array(z.unknown())),
      nextPageToken: z.optional(z.string()),
    });
    return readPages(this.context, signal, async (token, attempt) => {
      const query = new URLSearchParams({ pageSize: "100", ...(token && { pageToken: token }) });
      const page = await this.call({ method: "GET", path: `${parent}/${collection}?${query}`, reply }, attempt);
      const items = ((page[collection] ?? []) as unknown[]).flatMap((each) => item.safeParse(each).data ?? []);
      return { items, next: page.nextPageToken as string | undefined };
    });
  }

  async close(): Promise<void> {
    await this.#transport?.close?.();
  }
}
