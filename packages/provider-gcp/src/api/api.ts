import type { DriverContext } from "@sandport/core/driver";
import * as z from "zod/mini";
import type { Settings } from "../options.ts";
import { Credentials } from "./credentials.ts";
import { parseReply, unreadable } from "./json.ts";
import { isMissing, type Refusal, refusalOf, serviceFailure } from "./refusal.ts";
import { type HttpReply, type HttpRequest, Transport } from "./transport.ts";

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
  readonly #transport = new Transport();

  constructor(settings: Settings, context: DriverContext) {
    this.context = context;
    this.credentials = new Credentials(settings);
    this.#settings = settings;
  }

  async call<T>(request: ApiRequest<T>, signal: AbortSignal): Promise<T> {
    const [, project = "", , location = this.#settings.location] = request.path.split("/");
    const base = this.#settings.endpoint?.replace(/\/+$/, "") ?? `https://${location}-aiplatform.googleapis.com`;
    const url = new URL(`${base}/v1/${request.path}`);
    const body = request.body ? JSON.stringify(request.body) : null;
    const send = (headers: Record<string, string>): Promise<HttpReply> =>
      this.#transport.send(
        {
          url,
          method: request.method,
          body,
          headers: body ? { ...headers, "content-type": "application/json" } : headers,
        },
        signal,
      );

    const headers = await this.credentials.headers(project);
    let reply = await send(headers);
    if (reply.status === 401 && !request.explain?.(refusalOf(reply))) {
      this.credentials.forgetToken();
      const renewed = await this.credentials.headers(project);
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

  /** Resolves once the delete is accepted: to false if there was nothing to delete. */
  async delete(path: string, signal: AbortSignal): Promise<boolean> {
    const operation = await this.call({ method: "DELETE", path, reply: z.object({}) }, signal).catch(ignoreMissing);
    return operation !== undefined;
  }

  async list<T>(parent: string, collection: string, item: z.ZodMiniType<T>, signal: AbortSignal): Promise<T[]> {
    const reply = z.looseObject({ [collection]: z.optional(z.array(item)), nextPageToken: z.optional(z.string()) });
    const items: T[] = [];
    const seen = new Set<string>();
    for (let token = ""; !seen.has(token); ) {
      seen.add(token);
      const query = new URLSearchParams({ pageSize: "100", ...(token && { pageToken: token }) });
      const path = `${parent}/${collection}?${query}`;
      const read = (attempt: AbortSignal) => this.call({ method: "GET", path, reply }, attempt);
      // A later page is retried in place: begun again after each failure, a long list might never get to its end.
      const page = await (token ? this.context.read("list", read, signal) : read(signal));
      items.push(...((page[collection] ?? []) as T[]));
      if (!page.nextPageToken) return items;
      token = String(page.nextPageToken);
    }
    throw unreadable(`The list of ${collection}`, "its pages go round in a circle");
  }

  close(): Promise<void> {
    return this.#transport.close();
  }
}

function ignoreMissing(error: unknown): undefined {
  if (isMissing(error)) return undefined;
  throw error;
}
