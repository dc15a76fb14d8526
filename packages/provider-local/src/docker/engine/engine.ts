import type { Socket } from "node:net";
import { stringify } from "node:querystring";
import { abortedError, parseRetryAfter } from "@sandport/core/internal";
import type { Dispatcher } from "undici";
import * as z from "zod/mini";
import { parseJson } from "../../parse-json.ts";
import { describeAddress, type EngineAddress } from "./address.ts";
import { openPool } from "./connection.ts";
import { connectionLost, dockerStatus, refused, unavailable, unreadable } from "./errors.ts";

export interface EngineRequest {
  /** For errors. */
  readonly operation: string;
  readonly method: "GET" | "POST" | "DELETE";
  readonly path: string;
  readonly query?: Record<string, string | readonly string[]>;
  readonly body?: unknown;
  readonly headers?: Record<string, string>;
  /** Statuses of 300 and above that the caller will look at itself. */
  readonly accept?: readonly number[];
}

export interface EngineReply {
  readonly status: number;
  /** Of a reply that is no success. */
  readonly words: string;
  json<T>(schema: z.ZodMiniType<T>): T;
}

export interface EngineKind {
  readonly apiVersion: string;
  readonly podman: boolean;
}

/** Minor versions of API 1. Requests are written for this range; a newer engine is asked for the oldest that it has. */
const OLDEST_API = 40;
const NEWEST_API = 51;

const apiMinor = z.pipe(
  z.string().check(z.regex(/^1\.\d+$/)),
  z.transform((version) => Number(version.slice(2))),
);
const errorBody = z.object({ message: z.string() });

/** A client for the Engine API. It sends each request once. */
export class Engine {
  readonly address: () => Promise<EngineAddress>;
  #pool: Promise<Dispatcher> | undefined;
  #kind: EngineKind | undefined;

  constructor(address: () => Promise<EngineAddress>) {
    this.address = address;
  }

  async kind(signal: AbortSignal): Promise<EngineKind> {
    this.#kind ??= await this.#negotiate(signal);
    return this.#kind;
  }

  async call(request: EngineRequest, signal: AbortSignal): Promise<EngineReply> {
    return this.#read(request, await this.#send(request, signal));
  }

  /** A reply that is one JSON value a line, as it comes. Leaving the loop closes the connection. */
  async *follow<T>(request: EngineRequest, schema: z.ZodMiniType<T>, signal: AbortSignal): AsyncGenerator<T> {
    const response = await this.#send(request, signal);
    if (response.statusCode >= 300) return void (await this.#read(request, response));
    const decoder = new TextDecoder();
    let rest = "";
    try {
      for await (const chunk of response.body) {
        const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
        rest = lines.pop() ?? "";
        for (const line of lines) if (line.trim()) yield decode(request.operation, schema, line);
      }
    } catch (error) {
      throw connectionLost(error);
    }
    if (rest.trim()) yield decode(request.operation, schema, rest);
  }

  /** Turns the connection into a raw stream. undici's own `upgrade` would lose the status of a refusal. */
  async hijack(request: EngineRequest, signal: AbortSignal): Promise<Socket> {
    const { operation } = request;
    const options = { ...(await this.#options(request, signal)), upgrade: "tcp" };
    const pool = await this.#open();
    let abort = (): void => {};
    return new Promise<Socket>((resolve, reject) => {
      let status = 0;
      let text = "";
      pool.dispatch(options, {
        onRequestStart(controller) {
          abort = () => controller.abort(abortedError(signal, "unknown"));
          if (signal.aborted) abort();
          else signal.addEventListener("abort", abort);
        },
        onRequestUpgrade: (_controller, _status, _headers, socket) => resolve(socket as Socket),
        onResponseStart(controller, statusCode) {
          status = statusCode;
          if (status < 300) controller.abort(unavailable("A proxy before the Docker engine passes on no upgrades."));
        },
        onResponseData(_controller, chunk) {
          text += chunk;
        },
        onResponseEnd: () => reject(refused({ operation, status, words: wordsOf(text) })),
        onResponseError: (_controller, error) => reject(connectionLost(error)),
      });
    }).finally(() => signal.removeEventListener("abort", abort));
  }

  /** Requests under way finish. A later one connects again. */
  async close(): Promise<void> {
    const pool = this.#pool;
    this.#pool = undefined;
    await pool?.then((open) => open.close()).catch(() => {});
  }

  #open(): Promise<Dispatcher> {
    this.#pool ??= this.address()
      .then((address) => openPool(address, () => this.#kind !== undefined))
      .catch((error) => {
        this.#pool = undefined;
        throw error;
      });
    return this.#pool;
  }

  /** No one version suits both Docker 20.10 and Docker 29. */
  async #negotiate(signal: AbortSignal): Promise<EngineKind> {
    const request = { operation: "version", method: "GET", path: "/version" } as const;
    const response = await this.#dispatch({ method: "GET", path: request.path }, signal);
    const { ApiVersion, MinAPIVersion, Os } = (await this.#read(request, response)).json(
      z.object({ ApiVersion: apiMinor, MinAPIVersion: z.optional(apiMinor), Os: z.string() }),
    );
    const where = `The Docker engine at ${describeAddress(await this.address())}`;
    if (ApiVersion < OLDEST_API) throw unavailable(`${where} has API 1.${ApiVersion}. Upgrade it to 20.10 or later.`);
    if (Os !== "linux") throw unavailable(`${where} runs ${Os} containers. Switch it to Linux containers.`);
    const minor = Math.max(Math.min(ApiVersion, NEWEST_API), MinAPIVersion ?? 0);
    return { apiVersion: `1.${minor}`, podman: "libpod-api-version" in response.headers };
  }

  async #options(request: EngineRequest, signal: AbortSignal): Promise<Dispatcher.DispatchOptions> {
    const { method, path, query, body, headers } = request;
    const { apiVersion } = await this.kind(signal);
    return {
      method,
      path: `/v${apiVersion}${path}${query ? `?${stringify(query)}` : ""}`,
      headers: { ...(body !== undefined && { "content-type": "application/json" }), ...headers },
      body: body === undefined ? null : JSON.stringify(body),
    };
  }

  async #send(request: EngineRequest, signal: AbortSignal): Promise<Dispatcher.ResponseData> {
    return this.#dispatch(await this.#options(request, signal), signal);
  }

  async #dispatch(options: Dispatcher.DispatchOptions, signal: AbortSignal): Promise<Dispatcher.ResponseData> {
    const pool = await this.#open();
    try {
      return await pool.request({ ...options, signal });
    } catch (error) {
      throw connectionLost(error);
    }
  }

  async #read({ operation, accept }: EngineRequest, response: Dispatcher.ResponseData): Promise<EngineReply> {
    const { statusCode, headers, body } = response;
    const text = await body.text().catch((error) => Promise.reject(connectionLost(error)));
    const words = statusCode >= 300 ? wordsOf(text) : "";
    const status = dockerStatus(statusCode, words, { expects404: accept?.includes(404) ?? false });
    if (status >= 300 && !accept?.includes(status)) {
      throw refused({ operation, status, words, retryAfterMs: parseRetryAfter(headers["retry-after"]?.toString()) });
    }
    return { status, words, json: (schema) => decode(operation, schema, text) };
  }
}

function decode<T>(operation: string, schema: z.ZodMiniType<T>, text: string): T {
  const value = parseJson(schema, text);
  if (value === undefined) throw unreadable(operation);
  return value;
}

function wordsOf(text: string): string {
  return (parseJson(errorBody, text)?.message ?? text).trim().slice(0, 1000);
}
