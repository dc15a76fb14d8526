import { SandboxError } from "@sandport/core";
import { amend } from "@sandport/core/internal";
import type { Api } from "../api/api.ts";
import { deleteFailure, startDelete } from "../api/deletes.ts";
import { type Operation, operation } from "../api/operations.ts";
import { failedPrecondition } from "../api/refusal.ts";
import { getSandbox } from "./sandbox-lookup.ts";

/** Deletes sandboxes. The core then waits for each to go, so its operation is read only if it does not seem to. */
export class Deletions {
  readonly #api: Api;
  /** By the sandbox's name. */
  readonly #accepted = new Map<string, Operation>();

  constructor(api: Api) {
    this.#api = api;
  }

  async start(name: string, signal: AbortSignal): Promise<void> {
    try {
      const started = await startDelete(this.#api, name, signal);
      if (started && !started.done) this.#accepted.set(name, started);
    } catch (error) {
      if (!SandboxError.is(error) || !failedPrecondition(error)) throw error;
      // It has expired, or else it is in a state that will pass, such as provisioning.
      if (await getSandbox(this.#api, name, signal)) throw amend(error, { retryable: true });
    }
  }

  /** For a sandbox that shows no sign of ending. Throws, once, if its delete has failed. */
  async explainSurvival(name: string, signal: AbortSignal): Promise<void> {
    const started = this.#accepted.get(name);
    const latest = started && (await this.#api.get(started.name, operation, signal).catch(() => undefined));
    if (!latest?.done) return;
    this.forget(name);
    const failure = deleteFailure(latest, name);
    if (failure) throw amend(failure, { retryable: false });
  }

  forget(name: string): void {
    this.#accepted.delete(name);
  }
}
