import { SandboxError } from "@sandport/core";
import type { SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import type { Api } from "../api/api.ts";
import { unreadable } from "../api/json.ts";
import { finishOperation, type Operation } from "../api/operations.ts";
import { recordOf, sandbox } from "./sandbox-record.ts";

/**
 * Follows the operations of creates. A cold one takes minutes, and until it ends its sandbox has no id and is not
 * listed. So it is followed on after the core has stopped waiting: the core deletes a sandbox that comes too late for
 * its caller, and while it looks for one by its token, it is told of a failure.
 */
export class Creates {
  readonly #api: Api;
  /** For each create under way: has it stop as soon as nobody waits for it. */
  readonly #underWay = new Set<() => void>();
  /** By token. */
  readonly #failedLate = new Map<string, SandboxRecord>();

  constructor(api: Api) {
    this.#api = api;
  }

  async follow({ token, label }: SandboxSpec, operation: Operation, signal: AbortSignal): Promise<SandboxRecord> {
    const following = new AbortController();
    const windDown = (): void =>
      signal.aborted ? following.abort() : signal.addEventListener("abort", () => following.abort(), { once: true });
    this.#underWay.add(windDown);
    try {
      const wait = { what: "make the sandbox", timeoutMs: this.#api.context.budgets().readyMs };
      const response = await finishOperation(this.#api, operation, { ...wait, signal: following.signal });
      const made = sandbox.safeParse(response).data;
      if (!made) throw unreadable("The finished create", "it names no sandbox");
      return { ...recordOf(made), label, ...(made.state === undefined && { state: "starting" }) };
    } catch (failure) {
      if (signal.aborted && SandboxError.is(failure) && failure.effect === "none") {
        this.#failedLate.set(token, { id: `failed-${token}`, state: "terminated", label, failure });
      }
      throw failure;
    } finally {
      this.#underWay.delete(windDown);
    }
  }

  /** Stands for the sandbox of a create that failed after the core had stopped waiting. Its id names nothing. */
  takeFailure(token: string): SandboxRecord | undefined {
    const record = this.#failedLate.get(token);
    this.#failedLate.delete(token);
    return record;
  }

  close(): void {
    for (const windDown of this.#underWay) windDown();
    this.#failedLate.clear();
  }
}
