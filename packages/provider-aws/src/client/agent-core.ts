import type { BedrockAgentCoreClient } from "@aws-sdk/client-bedrock-agentcore";
import { SandboxError } from "@sandport/core";
import { Pacer } from "@sandport/core/driver";
import { messageOf } from "@sandport/core/internal";
import type { Connection } from "../options.ts";
import type { Target } from "./errors.ts";
import { clientConfig, exchange, regionOf } from "./sdk-client.ts";

type Sdk = typeof import("@aws-sdk/client-bedrock-agentcore");
type Loaded = { sdk: Sdk; client: BedrockAgentCoreClient };

/** More than a second, since requests that left evenly can arrive bunched. */
const PACE_WINDOW_MS = 1100;
/** A FIPS or VPC endpoint is another way to the same sandboxes. */
const AWS_HOST = /\.(amazonaws\.com(\.cn)?|api\.aws)$/;

/** Following a redirect would send a request a second time. */
const FETCH_ONCE = { requestInit: () => ({ redirect: "manual" as const }) };

/** One provider's way to AgentCore's data plane. The SDK loads at the first request. */
export class AgentCore {
  readonly #connection: Connection;
  readonly #callsPerSecond: number;
  /** By action, since each has a quota of its own. */
  readonly #pacers = new Map<string, Pacer>();
  #loaded: Promise<Loaded> | undefined;

  constructor(connection: Connection & { callsPerSecond: number }) {
    this.#connection = connection;
    this.#callsPerSecond = connection.callsPerSecond;
  }

  /** `request` sends one command with `options`, and reads all of its reply. */
  async call<T>(
    target: Target,
    signal: AbortSignal,
    request: (loaded: Loaded, options: { abortSignal: AbortSignal }) => Promise<T>,
  ): Promise<T> {
    const loaded = await this.#sdk();
    await this.#pacerOf(target.action).turn(signal);
    return exchange(loaded.client, target, signal, (options) => request(loaded, options));
  }

  /** Where the sessions of an interpreter or a runtime are. Refs carry this, so its spelling stays. */
  async placeOf(resourceId: string): Promise<string> {
    const { region = await regionOf((await this.#sdk()).client), endpoint } = this.#connection;
    const place = `${resourceId} in ${region}`;
    const url = endpoint && new URL(endpoint);
    return url && !AWS_HOST.test(url.hostname) ? `${place} at ${url.href.replace(/\/+$/, "")}` : place;
  }

  async close(): Promise<void> {
    const loaded = this.#loaded;
    this.#loaded = undefined;
    (await loaded?.catch(() => undefined))?.client.destroy();
  }

  #pacerOf(action: string): Pacer {
    const pacer = this.#pacers.get(action) ?? new Pacer({ calls: this.#callsPerSecond, windowMs: PACE_WINDOW_MS });
    this.#pacers.set(action, pacer);
    return pacer;
  }

  #sdk(): Promise<Loaded> {
    this.#loaded ??= this.#load();
    return this.#loaded;
  }

  async #load(): Promise<Loaded> {
    try {
      const sdk = await import("@aws-sdk/client-bedrock-agentcore");
      const config = await clientConfig(this.#connection);
      const client = new sdk.BedrockAgentCoreClient(config);
      if (client.config.runtime !== "browser") return { sdk, client };
      // A bundler chose the SDK's build for browsers, as Wrangler does. That can read only what `fetch` gives.
      return { sdk, client: new sdk.BedrockAgentCoreClient({ ...config, requestHandler: FETCH_ONCE }) };
    } catch (cause) {
      const message = `The AWS SDK could not be loaded (${messageOf(cause)}). Install sandport with its dependencies.`;
      throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause });
    }
  }
}
