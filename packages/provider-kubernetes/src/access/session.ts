import { readFile } from "node:fs/promises";
import http from "node:http";
import https from "node:https";
import type { ClusterChoice } from "../options.ts";
import { accessError, type Cluster, type Credentials } from "./cluster.ts";
import { findCluster } from "./find-cluster.ts";

/** An idle socket goes before a load balancer drops it. */
const POOL = { keepAlive: true, timeout: 20_000 };

export interface Location {
  readonly server: string;
  readonly namespace: string;
}

/** What one request is sent with. */
export interface Pass extends Location {
  readonly options: Credentials["options"] & { agent: http.Agent; headers: Record<string, string> };
  /** Takes the reply's status. True if it refuses credentials that used to work, so that new ones are worth a try. */
  hasExpired(status: number): boolean;
}

/** Keeps a value once it has been made. A failure is not kept. */
class Kept<T> {
  readonly #make: () => Promise<T>;
  #value: Promise<T> | undefined;

  constructor(make: () => Promise<T>) {
    this.#make = make;
  }

  get(): Promise<T> {
    if (this.#value) return this.#value;
    const made = this.#make();
    made.catch(() => this.forget(made));
    this.#value = made;
    return made;
  }

  forget(stale: Promise<T>): void {
    if (this.#value === stale) this.#value = undefined;
  }
}

/** One provider's way to its cluster. Credentials are kept until the API server refuses them. */
export class Session {
  readonly #namespace: string | undefined;
  readonly #cluster: Kept<Cluster>;
  readonly #credentials = new Kept(async () => ({
    ...(await (await this.#cluster.get()).credentials()),
    worked: false,
  }));
  readonly #agent = new Kept(async () => {
    this.#pool = await agentFor(await this.#cluster.get());
    return this.#pool;
  });
  #pool: http.Agent | undefined;

  constructor(choice: ClusterChoice) {
    this.#namespace = choice.namespace;
    this.#cluster = new Kept(() => findCluster(choice));
  }

  /** Sends no request, and runs no plugin. */
  async location(): Promise<Location> {
    const { server, namespace } = await this.#cluster.get();
    return { server, namespace: this.#namespace ?? namespace ?? "default" };
  }

  async pass(): Promise<Pass> {
    const asked = this.#credentials.get();
    const credentials = await asked;
    const agent = credentials.agent ?? (await this.#agent.get());
    return {
      ...(await this.location()),
      options: { ...credentials.options, agent, headers: await headersOf(credentials) },
      hasExpired: (status) => {
        if (status === 401) this.#credentials.forget(asked);
        // A 429 or a 5xx may come from something in front that has checked nothing.
        else if (status < 429) credentials.worked = true;
        return status === 401 && credentials.worked;
      },
    };
  }

  /** Requests under way finish, and later ones connect again. */
  closeIdle(): void {
    for (const socket of Object.values(this.#pool?.freeSockets ?? {}).flat()) socket?.destroy();
  }
}

async function headersOf({ headers, tokenFile }: Credentials): Promise<Record<string, string>> {
  const always = { "User-Agent": "sandport", Accept: "application/json", ...headers };
  if (tokenFile === undefined) return always;
  const token = await readFile(tokenFile, "utf8").catch(({ code }: NodeJS.ErrnoException) => {
    throw accessError("ACCESS_DENIED", `The token in ${tokenFile} cannot be read (${code}).`);
  });
  return { ...always, Authorization: `Bearer ${token.trim()}` };
}

/** Like kubectl, this takes `proxy-url` before HTTPS_PROXY, which does not apply to this machine's loopback. */
async function agentFor({ server, proxyUrl }: Cluster): Promise<http.Agent> {
  const { hostname, protocol } = new URL(server);
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
  const proxy = proxyUrl || (isLoopback ? "" : (await import("proxy-from-env")).getProxyForUrl(server));
  if (!proxy) return new (protocol === "https:" ? https : http).Agent(POOL);
  if (!URL.canParse(proxy)) throw accessError("INVALID_INPUT", "The cluster's proxy-url, or HTTPS_PROXY, is no URL.");
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  return new HttpsProxyAgent(proxy, POOL);
}
