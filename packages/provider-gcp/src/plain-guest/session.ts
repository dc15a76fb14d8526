import { SandboxError, type SandboxState } from "@sandport/core";
import type { DriverContext } from "@sandport/core/driver";
import { asSandboxError, unsupported } from "@sandport/core/internal";
import type { AgentClient } from "../agent/agent-client.ts";

export type Signal = AbortSignal | undefined;
type Request<T> = (signal: AbortSignal) => Promise<T>;

/** Where the protocol puts the root, for an agent that does not say. */
export const DEFAULT_ROOT = "/sandbox";

export function beyondProtocol(what: string, instead: string): SandboxError {
  return unsupported(`gcp:plain-agent does not support ${what}. ${instead}, or use runtime "agent".`);
}

/** The delivery rules for a protocol that has no fence: reads are retried, and a write in doubt stays in doubt. */
export class Session {
  readonly agent: AgentClient;
  readonly context: DriverContext;
  readonly #lookUp: Request<SandboxState>;
  #root: string | undefined;

  constructor(agent: AgentClient, context: DriverContext, lookUp: Request<SandboxState>) {
    this.agent = agent;
    this.context = context;
    this.#lookUp = lookUp;
  }

  /** For what is safe to repeat. */
  read<T>(operation: string, request: Request<T>, signal: Signal): Promise<T> {
    return this.context.read(operation, (attempt) => this.#confirmed(request, attempt), signal);
  }

  /** `waitMs` is how long the request itself asks the agent to take. */
  async write<T>(operation: string, request: Request<T>, signal: Signal, waitMs = 0): Promise<T> {
    try {
      return await this.context.write(operation, (attempt) => this.#confirmed(request, attempt), signal, waitMs);
    } catch (error) {
      const failure = asSandboxError(error);
      throw failure.effect === "none" || failure.errno ? failure : this.unknown(`The ${operation} request`, failure);
    }
  }

  unknown(what: string, reason: SandboxError | string, jobId?: string): SandboxError {
    const [why, cause] = typeof reason === "string" ? [reason] : [reason.message, reason.cause ?? reason];
    const message = `${what} may have taken effect, and the plain protocol cannot tell. It was not sent again. ${why}`;
    return new SandboxError("OUTCOME_UNKNOWN", message, {
      effect: "unknown",
      sandboxId: this.agent.sandboxId,
      jobId,
      cause,
    });
  }

  /** The agent puts every path under its root, so one that already starts with the root must lose that start. */
  async agentPath(path: string, signal: Signal): Promise<string> {
    if (!path.startsWith("/")) return path;
    this.#root ??= (await this.read("identify", (attempt) => this.agent.health(attempt), signal)).root ?? DEFAULT_ROOT;
    return `${path}/`.startsWith(`${this.#root}/`) ? `.${path.slice(this.#root.length)}` : path;
  }

  /** The relay's words for a sandbox that is gone and for one that is silent overlap, so a lookup decides. */
  async #confirmed<T>(request: Request<T>, signal: AbortSignal): Promise<T> {
    try {
      return await request(signal);
    } catch (error) {
      if (!SandboxError.is(error, "SANDBOX_GONE") && !SandboxError.is(error, "SANDBOX_UNREACHABLE")) throw error;
      const { sandboxId } = this.agent;
      const { effect, cause } = error;
      const state = await this.#lookUp(signal).catch(() => "unknown");
      if (state === "terminated")
        throw new SandboxError("SANDBOX_GONE", `Sandbox ${sandboxId} is gone.`, { effect, cause, sandboxId });
      if (error.code === "SANDBOX_UNREACHABLE") throw error;
      const message = `Sandbox ${sandboxId} refuses calls, though it is not seen to be gone.`;
      throw new SandboxError("SANDBOX_UNREACHABLE", message, { effect, cause, sandboxId, retryable: true });
    }
  }
}
