import { SandboxError } from "@sandport/core";
import * as z from "zod/mini";
import type { Api } from "../api/api.ts";
import { startDelete } from "../api/deletes.ts";
import { oldestFirst, resourceName, timestamp } from "../api/names.ts";
import { finishOperation, neverListed, startOperation } from "../api/operations.ts";
import type { Settings } from "../options.ts";
import { SharedWork } from "./shared-work.ts";

export const ENGINE_DISPLAY_NAME = "sandport";
const CREATE_MS = 10 * 60_000;

const engine = z.object({ name: resourceName, displayName: z.optional(z.string()), createTime: z.optional(timestamp) });

/** The engine is only a parent for templates, sandboxes and snapshots. */
export class Engines {
  readonly #api: Api;
  readonly #settings: Settings;
  readonly #making = new SharedWork<string>();
  #known: string | undefined;

  constructor(api: Api, settings: Settings) {
    this.#api = api;
    this.#settings = settings;
  }

  /** The engine's name, or undefined if ours has not been made yet. Makes nothing, and does not retry. */
  async find(signal: AbortSignal): Promise<string | undefined> {
    if (this.#settings.engine) return `${await this.#parent()}/reasoningEngines/${this.#settings.engine}`;
    this.#known ??= (await this.#ours(signal))[0];
    return this.#known;
  }

  findOrMake(signal: AbortSignal): Promise<string> {
    const { context } = this.#api;
    const work = async (shared: AbortSignal): Promise<string> =>
      (await context.read("find-engine", (attempt) => this.find(attempt), shared)) ?? this.#make(shared);
    return this.#making.get("engine", work, signal);
  }

  forget(): void {
    this.#known = undefined;
    this.#making.forget();
  }

  /** For an engine that the caller named and the service does not know. */
  missing(cause: unknown): SandboxError {
    const { engine = ENGINE_DISPLAY_NAME, location } = this.#settings;
    const message =
      `There is no engine ${engine} in ${location}. Check options.engine, or leave it out to have one made. ` +
      "A wrong quota project hides it too: check GOOGLE_CLOUD_QUOTA_PROJECT and the credentials' quota_project_id.";
    return new SandboxError("NOT_FOUND", message, { effect: "none", cause });
  }

  async #parent(): Promise<string> {
    return `projects/${await this.#api.credentials.project()}/locations/${this.#settings.location}`;
  }

  async #ours(signal: AbortSignal): Promise<string[]> {
    const engines = await this.#api.list(await this.#parent(), "reasoningEngines", engine, signal);
    return oldestFirst(engines.filter(({ displayName }) => displayName === ENGINE_DISPLAY_NAME)).map(
      ({ name }) => name,
    );
  }

  async #make(signal: AbortSignal): Promise<string> {
    const api = this.#api;
    const { context } = api;
    const parent = await this.#parent();
    context.emit({
      type: "progress",
      operation: "create-engine",
      message: `Making the engine "sandport" in ${parent}.`,
    });

    const body = { displayName: ENGINE_DISPLAY_NAME, description: "Holds sandport's sandboxes and templates." };
    let made: string | undefined;
    let lost: SandboxError | undefined;
    try {
      const start = (attempt: AbortSignal) => startOperation(api, `${parent}/reasoningEngines`, body, attempt);
      const operation = await context.write("create-engine", start, signal);
      made = (await finishOperation(api, operation, { what: "make an engine", timeoutMs: CREATE_MS, signal })).name;
    } catch (error) {
      if (!SandboxError.is(error) || error.effect === "none" || signal.aborted) throw error;
      lost = error;
    }

    // The list decides: it shows an engine whose reply was lost, and the winner of a race with another process.
    const oldest = async (): Promise<string | undefined> =>
      (await context.read("find-engine", (attempt) => this.#ours(attempt), signal))[0];
    const winner = (await context.poll(oldest, { timeoutMs: context.budgets().retryMs, signal })) ?? made;
    if (!winner) throw lost ? neverListed("an engine", lost) : this.missing(undefined);
    // One try: engine writes have a small quota. Without `force`, it cannot take anything that was put in the loser.
    if (made && made !== winner)
      await startDelete(api, made, AbortSignal.timeout(context.budgets().requestMs)).catch(() => {});
    this.#known = winner;
    return winner;
  }
}
