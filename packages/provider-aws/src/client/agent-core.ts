import type { BedrockAgentCoreClient } from "@aws-sdk/client-bedrock-agentcore";
import { SandboxError } from "@sandport/core";
import { messageOf } from "@sandport/core/internal";
import type { Connection } from "../options.ts";
import type { Target } from "./errors.ts";
import { RateLimiter } from "./rate-limiter.ts";
import { clientConfig, exchange } from "./sdk-client.ts";

type Sdk = typeof import("@aws-sdk/client-bedrock-agentcore");
type Loaded = { sdk: Sdk; client: BedrockAgentCoreClient };

/** One provider's way to AgentCore's data plane. The SDK loads at the first request. */
export class AgentCore {
  readonly #connection: Connection;
  readonly #limiter: RateLimiter;
  #loaded: Promise<Loaded> | undefined;

  constructor(connection: Connection & { callsPerSecond: number }) {
    this.#connection = connection;
    this.#limiter = new RateLimiter(connection.callsPerSecond);
  }

  /** `request` sends one command with `options`, and reads all of its reply. */
  async call<T>(
    target: Target,
    signal: AbortSignal,
    request: (loaded: Loaded, options: { abortSignal: AbortSignal }) => Promise<T>,
  ): Promise<T> {
    this.#loaded ??= this.#load();
    const loaded = await this.#loaded;
    await this.#limiter.turn(target.action, signal);
    return exchange(loaded.client, target, signal, (options) => request(loaded, options));
  }

  async close(): Promise<void> {
    const loaded = this.#loaded;
    this.#loaded = undefined;
    (await loaded?.catch(() => undefined))?.client.destroy();
  }

  async #load(): Promise<Loaded> {
    try {
      const sdk = await import("@aws-sdk/client-bedrock-agentcore");
      return { sdk, client: new sdk.BedrockAgentCoreClient(await clientConfig(this.#connection)) };
    } catch (cause) {
      const message = `The AWS SDK could not be loaded (${messageOf(cause)}). Install sandport with its dependencies.`;
      throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause });
    }
  }
}
