import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { SandboxError } from "@sandport/core";
import { socketFailure } from "@sandport/core/driver";
import type * as z from "zod/mini";
import { type Location, type Pass, Session } from "../access/session.ts";
import type { ClusterChoice } from "../options.ts";
import { ExecStream, openWebSocket } from "./exec-stream.ts";
import { PastGrants } from "./past-grants.ts";
import { type Doubts, reasonOf, refusalError } from "./refusals.ts";
import { parseJson, type Reply, readReply } from "./reply.ts";
import { type ApiRequest, urlOf } from "./request.ts";

const VERBS = { GET: "read", POST: "create", PATCH: "change", DELETE: "delete" } as const;
/** A Date header holds whole seconds, and takes time to arrive. */
const CLOCK_NOISE_MS = 5000;

/** Requests about one namespace. Each is sent once. */
export class ApiServer {
  readonly #session: Session;
  readonly #grants = new PastGrants();
  #clockAheadMs = 0;

  constructor(choice: ClusterChoice) {
    this.#session = new Session(choice);
  }

  location(): Promise<Location> {
    return this.#session.location();
  }

  /** The cluster's time, which its timestamps and deadlines go by. */
  now(): number {
    return Date.now() + this.#clockAheadMs;
  }

  async send<T>(request: ApiRequest, schema: z.ZodMiniType<T>, signal: AbortSignal): Promise<T> {
    return (await this.sendUnless(undefined, request, schema, signal)) as T;
  }

  /** Gives undefined if the API server refuses for the `expected` reason, and means the object that was named. */
  async sendUnless<T>(
    expected: "NotFound" | "AlreadyExists" | undefined,
    request: ApiRequest,
    schema: z.ZodMiniType<T>,
    signal: AbortSignal,
  ): Promise<T | undefined> {
    const pass = await this.#session.pass();
    const reply = await exchange(pass, request, signal).catch((error: unknown) => {
      throw connectionError(error, pass);
    });
    const action = `${VERBS[request.method]} ${request.resource}`;
    const doubts = this.#noteStatus(pass, action, reply.status);
    if (reply.status >= 300) {
      if (reasonOf(reply) === `${expected} ${request.resource}`) return undefined;
      throw refusalError(reply, action, doubts);
    }
    const aheadMs = Date.parse(reply.headers.date ?? "") - Date.now();
    this.#clockAheadMs = Math.abs(aheadMs) > CLOCK_NOISE_MS ? aheadMs : 0;
    const parsed = parseJson(schema, reply.body);
    if (parsed !== undefined) return parsed;
    const message = `The reply of ${pass.server} to a request to ${action} cannot be understood.`;
    throw new SandboxError("UNEXPECTED_RESPONSE", message, { effect: "unknown", retryable: true });
  }

  /** That this resolves does not mean that the command has started: if it cannot, the stream ends and says why. */
  async exec(pod: string, container: string, command: readonly string[], signal: AbortSignal): Promise<ExecStream> {
    const pass = await this.#session.pass();
    const query = { container, command, stdin: "true", stdout: "true" };
    const url = urlOf(pass.server, pass.namespace, { resource: "pods", name: pod, subresource: "exec", query });
    const outcome = await openWebSocket(url, pass.options, signal).catch((error: unknown) => {
      throw connectionError(error, pass);
    });
    const action = "open a shell";
    const doubts = this.#noteStatus(pass, action, outcome instanceof ExecStream ? 101 : outcome.status);
    if (outcome instanceof ExecStream) return outcome;
    const error = refusalError(outcome, action, doubts);
    // Both come from a pod that has gone, or has no node yet.
    if (outcome.status !== 404 && outcome.status !== 400) throw error;
    throw new SandboxError("SANDBOX_UNREACHABLE", error.message, { ...error, retryable: true, cause: error.cause });
  }

  close(): void {
    this.#session.closeIdle();
  }

  #noteStatus(pass: Pass, action: string, status: number): Doubts {
    return { credentialsExpired: pass.hasExpired(status), mayBeStarting: this.#grants.isDoubtful(action, status) };
  }
}

async function exchange(
  { server, namespace, options }: Pass,
  request: ApiRequest,
  signal: AbortSignal,
): Promise<Reply> {
  const { method, body } = request;
  const url = urlOf(server, namespace, request);
  const json = body && JSON.stringify(body);
  const content = json && {
    "Content-Type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
    // Node would send the body of a DELETE with no length.
    "Content-Length": Buffer.byteLength(json),
  };
  const headers = { ...options.headers, ...content };
  const outgoing = (url.protocol === "https:" ? https : http).request(url, { ...options, method, headers, signal });
  // A failure after the reply has begun shows in reading it.
  outgoing.on("error", () => {}).end(json);
  const [response] = (await once(outgoing, "response")) as [IncomingMessage];
  return readReply(response);
}

function connectionError(error: unknown, { server }: Location): SandboxError {
  const remedy = "Check the cluster's address and certificate authority in the kubeconfig, and any proxy or VPN.";
  return socketFailure(error, { service: `the Kubernetes API server at ${server}`, remedy });
}
