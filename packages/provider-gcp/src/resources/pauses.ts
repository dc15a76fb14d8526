import { SandboxError } from "@sandport/core";
import { amend, asSandboxError, goneError, pausedError } from "@sandport/core/internal";
import type { Api } from "../api/api.ts";
import { nameOf } from "../api/names.ts";
import { finishOperation, startOperation } from "../api/operations.ts";
import type { Relay } from "../relay/relay.ts";
import { getSandbox } from "./sandbox-lookup.ts";
import { recordOf, type SandboxResource } from "./sandbox-record.ts";

const MOVES = {
  pause: { from: "STATE_RUNNING", to: "STATE_PAUSED" },
  resume: { from: "STATE_PAUSED", to: "STATE_RUNNING" },
} as const;

/** The service refuses both requests in these states, which pass by themselves. */
const PASSING = new Set<unknown>(["STATE_PAUSING", "STATE_RESUMING", "STATE_PROVISIONING"]);

/**
 * Any call wakes a paused sandbox, and a job that is being followed makes calls all the time. Asking first would double
 * every call's cost, so only the sandboxes that this provider has paused are asked about.
 */
export class Pauses {
  readonly #api: Api;
  /** By sandbox id: how many requests to pause it are under way. */
  readonly #paused = new Map<string, number>();

  constructor(api: Api) {
    this.#api = api;
  }

  async pause(id: string, signal: AbortSignal): Promise<void> {
    const count = (change: number): unknown => this.#paused.set(id, Math.max((this.#paused.get(id) ?? 0) + change, 0));
    count(1);
    await this.#move(id, "pause", signal).finally(() => count(-1));
  }

  async resume(id: string, signal: AbortSignal): Promise<void> {
    await this.#move(id, "resume", signal);
    this.forget(id);
  }

  forget(id: string): void {
    if (!this.#paused.get(id)) this.#paused.delete(id);
  }

  /** The relay, with nothing let through to a sandbox that is still as this provider left it. */
  guard(relay: Relay): Relay {
    const { sandboxId } = relay;
    return {
      sandboxId,
      post: async (path, body, signal) => {
        if (this.#paused.has(sandboxId)) await this.#refuseWhilePaused(sandboxId, signal);
        return relay.post(path, body, signal);
      },
    };
  }

  async #refuseWhilePaused(id: string, signal: AbortSignal): Promise<void> {
    const found = await this.#lookUp(id, signal).catch((error: unknown) => {
      throw amend(asSandboxError(error), { effect: "none" });
    });
    if (this.#paused.get(id) || (found && recordOf(found).state === "paused")) throw pausedError(id);
    this.forget(id);
  }

  async #move(id: string, verb: keyof typeof MOVES, signal: AbortSignal): Promise<void> {
    const { context } = this.#api;
    const { from, to } = MOVES[verb];
    const timeoutMs = context.budgets().readyMs;
    const step = async (): Promise<true | undefined> => {
      const found = await this.#lookUp(id, signal);
      if (!found || recordOf(found).state === "terminated") throw goneError(id);
      if (found.state === to) return true;
      if (PASSING.has(found.state)) return undefined;
      try {
        const operation = await startOperation(this.#api, `${found.name}:${verb}`, {}, signal);
        await finishOperation(this.#api, operation, { what: `${verb} the sandbox`, timeoutMs, signal });
        return true;
      } catch (error) {
        // Another caller, or a repeat of this request, may have moved it since the look.
        const wasOvertaken = SandboxError.is(error, "CONFLICT") && found.state === from;
        if (wasOvertaken && (await this.#lookUp(id, signal))?.state !== from) return undefined;
        throw error;
      }
    };
    await context.poll(step, { timeoutMs, signal });
  }

  async #lookUp(id: string, signal: AbortSignal): Promise<SandboxResource | undefined> {
    const name = nameOf(id, "sandboxEnvironments");
    return name === undefined ? undefined : getSandbox(this.#api, name, signal);
  }
}
