import type { HttpResponseResolver } from "msw";
import { AwsException, throttled } from "./protocol/exception.ts";
import { type AccessKey, verifySignature } from "./protocol/signature.ts";
import { type AwsSwitches, defaultSwitches } from "./switches.ts";

export const REGION = "us-east-1";
export const ACCOUNT_ID = "123456789012";
export const CREDENTIALS = { accessKeyId: "AKIDEMULATOR", secretAccessKey: "emulator-secret" } as const;

/** What a machine's execution role puts in its environment. They open nothing. */
export const ROLE_ENVIRONMENT = {
  AWS_REGION: REGION,
  AWS_ACCESS_KEY_ID: "ASIAEXECUTIONROLE",
  AWS_SECRET_ACCESS_KEY: "execution-role-secret",
  AWS_SESSION_TOKEN: "execution-role-token",
} as const;

/** What AWS does on the caller's behalf, and with the caller's rights, as part of another action. */
const IMPLIED_ACTIONS: Readonly<Record<string, readonly string[]>> = {
  CreateAgentRuntime: ["CreateAgentRuntimeEndpoint", "CreateWorkloadIdentity"],
  UpdateAgentRuntime: ["UpdateAgentRuntimeEndpoint"],
  DeleteAgentRuntime: ["DeleteAgentRuntimeEndpoint", "DeleteWorkloadIdentity"],
};

/** A request that was signed, allowed and within its rate. */
export interface Call {
  readonly request: Request;
  readonly body: Buffer;
  /** The path's parameters, decoded, and the query's. */
  readonly params: Readonly<Record<string, string>>;
}

/** The emulated account: who may call, how often, and how the service behaves. Tests may change any of it. */
export class Account {
  readonly switches: AwsSwitches = defaultSwitches();
  readonly keys = new Map<string, AccessKey>([[CREDENTIALS.accessKeyId, CREDENTIALS]]);
  /** IAM actions, without "bedrock-agentcore:". */
  readonly denied = new Set<string>();
  /** Every action that a request has needed. */
  readonly needed = new Set<string>();
  /** AWS's defaults, which an account can have raised. The rates are for each operation. */
  readonly quotas = { interpreterCallsPerSecond: 30, runtimeCallsPerSecond: 1000, liveSessions: 1000 };
  /** How many requests were refused for their rate. */
  throttled = 0;
  readonly #buckets = new Map<string, { spent: number; at: number }>();

  /** Puts AWS's front door before `handle`. */
  guard(action: string, handle: (call: Call) => Response | Promise<Response>): HttpResponseResolver {
    return async ({ request, params }) => {
      try {
        const body = Buffer.from(await request.arrayBuffer());
        verifySignature(request, body, { region: REGION, keys: this.keys });
        for (const each of [action, ...(IMPLIED_ACTIONS[action] ?? [])]) this.#authorize(each);
        this.#spend(action);
        const query = Object.fromEntries(new URL(request.url).searchParams);
        return await handle({ request, body, params: { ...query, ...(params as Record<string, string>) } });
      } catch (error) {
        if (error instanceof AwsException) return error.toResponse();
        throw error;
      }
    };
  }

  #authorize(action: string): void {
    this.needed.add(action);
    if (!this.denied.has(action)) return;
    const user = `arn:aws:iam::${ACCOUNT_ID}:user/emulator`;
    const message = `User: ${user} is not authorized to perform: bedrock-agentcore:${action}`;
    throw new AwsException("AccessDeniedException", message);
  }

  /** A token bucket that holds one second's worth. */
  #spend(action: string): void {
    const { interpreterCallsPerSecond, runtimeCallsPerSecond } = this.quotas;
    const rate = action.includes("CodeInterpreter") ? interpreterCallsPerSecond : runtimeCallsPerSecond;
    const now = performance.now();
    const before = this.#buckets.get(action) ?? { spent: 0, at: now };
    const spent = Math.max(0, before.spent - ((now - before.at) * rate) / 1000) + 1;
    if (spent > rate) {
      this.throttled++;
      throw throttled();
    }
    this.#buckets.set(action, { spent, at: now });
  }
}
