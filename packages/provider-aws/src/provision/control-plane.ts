import type { BedrockAgentCoreControlClient } from "@aws-sdk/client-bedrock-agentcore-control";
import { SandboxError } from "@sandport/core";
import { type Page, readPages } from "@sandport/core/driver";
import { withDeadline } from "@sandport/core/internal";
import type * as z from "zod/mini";
import { parseReply, type Target } from "../client/errors.ts";
import { clientConfig, exchange } from "../client/sdk-client.ts";
import type { ProvisionAwsOptions } from "./options.ts";

type Sdk = typeof import("@aws-sdk/client-bedrock-agentcore-control");
type Loaded = { sdk: Sdk; client: BedrockAgentCoreControlClient };
type Send<Reply> = (loaded: Loaded, options: { abortSignal: AbortSignal }) => Promise<Reply>;

const REQUEST_MS = 60_000;

/** Requests to AgentCore's control plane about one resource. A reply keeps the fields that `schema` does not check. */
export class ControlPlane {
  readonly #loaded: Loaded;
  readonly #resource: string;
  readonly #signal: AbortSignal;

  static async open(resource: string, options: ProvisionAwsOptions): Promise<ControlPlane> {
    const sdk = await import("@aws-sdk/client-bedrock-agentcore-control").catch((cause: unknown) => {
      const install = "npm install @aws-sdk/client-bedrock-agentcore-control";
      const message = `Provisioning needs AWS's control-plane client. Install it: ${install}`;
      throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause });
    });
    // Here the SDK may retry: each write has a client token, which it keeps across its tries.
    const client = new sdk.BedrockAgentCoreControlClient({ ...(await clientConfig(options)), maxAttempts: 5 });
    return new ControlPlane({ sdk, client }, resource, options.signal ?? new AbortController().signal);
  }

  private constructor(loaded: Loaded, resource: string, signal: AbortSignal) {
    this.#loaded = loaded;
    this.#resource = resource;
    this.#signal = signal;
  }

  async read<Reply, Checked>(
    action: string,
    schema: z.ZodMiniType<Checked>,
    send: Send<Reply>,
  ): Promise<Reply & Checked> {
    const target: Target = { action, resource: this.#resource };
    const reply = await withDeadline(action, REQUEST_MS, this.#signal, (signal) =>
      exchange(this.#loaded.client, target, signal, (options) => send(this.#loaded, options)),
    );
    return { ...reply, ...parseReply(schema, reply, target) };
  }

  write<Reply, Checked>(action: string, schema: z.ZodMiniType<Checked>, send: Send<Reply>): Promise<Reply & Checked> {
    return this.read(action, schema, send).catch((error: unknown) => {
      if (!SandboxError.is(error) || error.effect === "none" || error.code === "ABORTED") throw error;
      const message = `${action} may have taken effect. ${error.message} Provision again to go on from what is there.`;
      throw new SandboxError("OUTCOME_UNKNOWN", message, { effect: "unknown", retryable: true, cause: error });
    });
  }

  /** The SDK has already retried a page that fails. */
  list<T>(readPage: (token: string | undefined) => Promise<Page<T>>): Promise<T[]> {
    return readPages({ read: (_, request) => request(this.#signal) }, this.#signal, readPage);
  }

  close(): void {
    this.#loaded.client.destroy();
  }
}

export function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (SandboxError.is(error, "NOT_FOUND")) return undefined;
    throw error;
  });
}
