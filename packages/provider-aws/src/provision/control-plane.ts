import type {
  BedrockAgentCoreControlClient,
  CreateAgentRuntimeRequest,
  GetAgentRuntimeResponse,
} from "@aws-sdk/client-bedrock-agentcore-control";
import { SandboxError } from "@sandport/core";
import { withDeadline } from "@sandport/core/internal";
import * as z from "zod/mini";
import { parseReply, type Target } from "../client/errors.ts";
import { clientConfig, exchange } from "../client/sdk-client.ts";
import type { Connection } from "../options.ts";

type Sdk = typeof import("@aws-sdk/client-bedrock-agentcore-control");
type Send<Reply> = (options: { abortSignal: AbortSignal }) => Promise<Reply>;

const REQUEST_MS = 60_000;

const named = z.object({ agentRuntimeId: z.string(), agentRuntimeName: z.optional(z.string()) });
const page = z.object({ agentRuntimes: z.array(named), nextToken: z.optional(z.string()) });
const described = z.object({ agentRuntimeId: z.string(), agentRuntimeArn: z.string(), status: z.string() });

export type Runtime = GetAgentRuntimeResponse & z.infer<typeof described>;

/** The calls that concern the one runtime called `name`. */
export class ControlPlane {
  readonly #sdk: Sdk;
  readonly #client: BedrockAgentCoreControlClient;
  readonly #name: string;
  readonly #signal: AbortSignal | undefined;

  static async open(connection: Connection, name: string, signal: AbortSignal | undefined): Promise<ControlPlane> {
    const sdk = await import("@aws-sdk/client-bedrock-agentcore-control").catch((cause: unknown) => {
      const install = "npm install @aws-sdk/client-bedrock-agentcore-control@3.1184.0";
      const message = `Provisioning needs AWS's control-plane client. Install it: ${install}`;
      throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause });
    });
    // Here the SDK may retry: each write has a client token, which it keeps across its tries.
    const client = new sdk.BedrockAgentCoreControlClient({ ...(await clientConfig(connection)), maxAttempts: 5 });
    return new ControlPlane(sdk, client, name, signal);
  }

  private constructor(sdk: Sdk, client: BedrockAgentCoreControlClient, name: string, signal: AbortSignal | undefined) {
    this.#sdk = sdk;
    this.#client = client;
    this.#name = name;
    this.#signal = signal;
  }

  async findId(): Promise<string | undefined> {
    let nextToken: string | undefined;
    do {
      const command = new this.#sdk.ListAgentRuntimesCommand({ nextToken });
      const reply = await this.#call("ListAgentRuntimes", page, (options) => this.#client.send(command, options));
      const found = reply.agentRuntimes.find((runtime) => runtime.agentRuntimeName === this.#name);
      if (found) return found.agentRuntimeId;
      nextToken = reply.nextToken;
    } while (nextToken);
    return undefined;
  }

  get(agentRuntimeId: string): Promise<Runtime | undefined> {
    const command = new this.#sdk.GetAgentRuntimeCommand({ agentRuntimeId });
    return unlessMissing(this.#call("GetAgentRuntime", described, (options) => this.#client.send(command, options)));
  }

  async create(settings: Omit<CreateAgentRuntimeRequest, "agentRuntimeName">): Promise<string> {
    const command = new this.#sdk.CreateAgentRuntimeCommand({ ...settings, agentRuntimeName: this.#name });
    const reply = await this.#write("CreateAgentRuntime", named, (options) => this.#client.send(command, options));
    return reply.agentRuntimeId;
  }

  /** An update replaces the whole configuration, so `runtime` has to hold what is to stay. */
  async update(runtime: Runtime): Promise<void> {
    const { agentRuntimeArtifact } = runtime;
    const command = new this.#sdk.UpdateAgentRuntimeCommand({ ...runtime, agentRuntimeArtifact });
    await this.#write("UpdateAgentRuntime", named, (options) => this.#client.send(command, options));
  }

  async delete(agentRuntimeId: string): Promise<void> {
    const command = new this.#sdk.DeleteAgentRuntimeCommand({ agentRuntimeId });
    await unlessMissing(
      this.#write("DeleteAgentRuntime", z.object({}), (options) => this.#client.send(command, options)),
    );
  }

  close(): void {
    this.#client.destroy();
  }

  #write<Reply, Checked>(action: string, schema: z.ZodMiniType<Checked>, send: Send<Reply>): Promise<Reply & Checked> {
    return this.#call(action, schema, send).catch((error: unknown) => {
      if (!SandboxError.is(error) || error.effect === "none" || error.code === "ABORTED") throw error;
      const message = `${action} may have taken effect. ${error.message} Provision again to go on from what is there.`;
      throw new SandboxError("OUTCOME_UNKNOWN", message, { effect: "unknown", retryable: true, cause: error });
    });
  }

  async #call<Reply, Checked>(
    action: string,
    schema: z.ZodMiniType<Checked>,
    send: Send<Reply>,
  ): Promise<Reply & Checked> {
    const target: Target = { action, resource: `runtime ${this.#name}` };
    const reply = await withDeadline(action, REQUEST_MS, this.#signal, (signal) =>
      exchange(this.#client, target, signal, send),
    );
    return { ...reply, ...parseReply(schema, reply, target) };
  }
}

function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (SandboxError.is(error, "NOT_FOUND")) return undefined;
    throw error;
  });
}
