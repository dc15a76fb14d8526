import { SandboxError } from "@sandport/core";
import type { SandboxQuery, SandboxRecord, SandboxSpec, SnapshotRecord } from "@sandport/core/driver";
import { amend } from "@sandport/core/internal";
import * as z from "zod/mini";
import type { Api } from "../api/api.ts";
import { engineOf, nameOf } from "../api/names.ts";
import { startOperation } from "../api/operations.ts";
import { isMissing } from "../api/refusal.ts";
import type { Settings } from "../options.ts";
import { Creates } from "./creates.ts";
import { Deletions } from "./deletions.ts";
import { Engines } from "./engines.ts";
import { getSandbox } from "./sandbox-lookup.ts";
import { recordOf, sandbox } from "./sandbox-record.ts";
import { SharedWork } from "./shared-work.ts";
import { checkRestore, listSnapshots, snapshotName } from "./snapshots.ts";
import { checkShape, displayNameOf, shapeFor, template } from "./template-shape.ts";
import { findOrMakeTemplate } from "./templates.ts";

const CUSTOM_CONTAINER_LIFE_MS = 7 * 24 * 60 * 60_000;

export class Sandboxes {
  readonly #api: Api;
  readonly #settings: Settings;
  readonly #engines: Engines;
  readonly #creates: Creates;
  readonly #deletions: Deletions;
  readonly #templates = new SharedWork<string>();

  constructor(api: Api, settings: Settings) {
    this.#api = api;
    this.#settings = settings;
    this.#engines = new Engines(api, settings);
    this.#creates = new Creates(api);
    this.#deletions = new Deletions(api);
  }

  check(spec: SandboxSpec): void {
    if (!spec.snapshotId) checkShape(shapeFor(this.#settings.image, spec));
    else if (!this.#settings.template) checkRestore(spec.snapshotId, spec);
  }

  async prepare(spec: SandboxSpec, signal: AbortSignal): Promise<void> {
    if (this.#settings.runtime !== "shell" && spec.ttlMs > CUSTOM_CONTAINER_LIFE_MS) {
      const message = "Google promises a custom container only 7 days. This sandbox may end before its ttlMs is over.";
      this.#api.context.emit({ type: "warning", operation: "create", message });
    }
    await this.#sourceOf(spec, signal);
  }

  async create(spec: SandboxSpec, signal: AbortSignal): Promise<SandboxRecord> {
    const source = await this.#sourceOf(spec, signal);
    const body = {
      displayName: spec.label,
      ttl: `${Math.ceil(spec.ttlMs / 1000)}s`,
      [spec.snapshotId ? "sandboxEnvironmentSnapshot" : "sandboxEnvironmentTemplate"]: source,
    };
    const operation = await startOperation(this.#api, `${engineOf(source)}/sandboxEnvironments`, body, signal).catch(
      async (error: unknown) => {
        throw await this.#explainRefusal(error, spec, source, signal);
      },
    );
    return this.#creates.follow(spec, operation, signal);
  }

  async get(id: string, signal: AbortSignal): Promise<SandboxRecord | undefined> {
    const name = nameOf(id, "sandboxEnvironments");
    if (!name) return undefined;
    const found = await getSandbox(this.#api, name, signal);
    const record = found && recordOf(found);
    if (record && record.state !== "terminated") await this.#deletions.explainSurvival(name, signal);
    else this.#deletions.forget(name);
    return record;
  }

  async find({ token }: SandboxQuery, signal: AbortSignal): Promise<SandboxRecord[]> {
    const failed = token && this.#creates.takeFailure(token);
    if (failed) return [failed];
    const engine = await this.#engines.find(signal);
    if (!engine) return [];
    const found = await this.#api.list(engine, "sandboxEnvironments", sandbox, signal).catch((error: unknown) => {
      throw this.#explainMissingEngine(error);
    });
    return found.map(recordOf);
  }

  async snapshots(signal: AbortSignal): Promise<SnapshotRecord[]> {
    const engine = await this.#engines.find(signal);
    if (!engine) return [];
    return listSnapshots(this.#api, engine, signal).catch((error: unknown) => {
      throw this.#explainMissingEngine(error);
    });
  }

  async delete(id: string, signal: AbortSignal): Promise<void> {
    const name = nameOf(id, "sandboxEnvironments");
    if (name) await this.#deletions.start(name, signal);
  }

  close(): void {
    this.#creates.close();
  }

  /** The name of the snapshot or template to make a sandbox from. Only the first call for a shape sends requests. */
  async #sourceOf(spec: SandboxSpec, signal: AbortSignal): Promise<string> {
    if (spec.snapshotId) return snapshotName(spec.snapshotId);
    const engine = await this.#engines.findOrMake(signal);
    if (this.#settings.template) return `${engine}/sandboxEnvironmentTemplates/${this.#settings.template}`;
    const shape = shapeFor(this.#settings.image, spec);
    const make = (shared: AbortSignal): Promise<string> => findOrMakeTemplate(this.#api, engine, shape, shared);
    return this.#templates.get(displayNameOf(shape), make, signal).catch((error: unknown) => {
      throw this.#explainMissingEngine(error);
    });
  }

  /** An engine of ours that was deleted is looked for anew on the next try. */
  #explainMissingEngine(error: unknown): unknown {
    if (!isMissing(error)) return error;
    this.#engines.forget();
    return amend(this.#engines.missing((error as SandboxError).cause), { retryable: !this.#settings.engine });
  }

  /** The service's words for a source that is missing or not ready are not known, so the source itself is asked. */
  async #explainRefusal(error: unknown, spec: SandboxSpec, source: string, signal: AbortSignal): Promise<unknown> {
    if (!SandboxError.is(error) || !["NOT_FOUND", "INVALID_INPUT", "CONFLICT"].includes(error.code)) return error;
    const fail = (message: string): SandboxError =>
      new SandboxError("NOT_FOUND", message, { effect: "none", cause: error.cause });
    try {
      if (spec.snapshotId) {
        const found = await this.#api.get(source, z.object({}), signal);
        return found ? error : fail("The snapshot was deleted, or has expired.");
      }
      const state = (await this.#api.get(source, template, signal))?.state ?? "missing";
      if (state === "ACTIVE") return error;
      if (this.#settings.template) return fail(`options.template must be ACTIVE, but ${source} is ${state}.`);
      this.#engines.forget();
      this.#templates.forget();
      return amend(fail(`The template ${source} was removed. The next try makes another.`), { retryable: true });
    } catch {
      return error;
    }
  }
}
