import { SandboxError } from "@sandport/core";
import type { SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import { amend, asSandboxError } from "@sandport/core/internal";
import * as z from "zod/mini";
import type { Api } from "../api/api.ts";
import { idOf, resourceName } from "../api/names.ts";
import type { Relay } from "../relay/relay.ts";
import { getSandbox } from "../resources/sandbox-lookup.ts";
import { recordOf } from "../resources/sandbox-record.ts";
import { snapshotName } from "../resources/snapshots.ts";
import type { Markers } from "./markers.ts";

/** A snapshot is most needed when its source is broken, so the source is not asked for ever. */
const MOST_TRIES_OF_SOURCE = 3;

const snapshot = z.object({ sourceSandboxEnvironment: z.optional(resourceName) });

interface Restore {
  readonly label: string;
  readonly snapshotId: string;
  failedTries: number;
}

/**
 * Calls to a restored sandbox are reported to reach its source at times. From inside, the two look alike, and setting
 * up the one would wipe the other's jobs. So before its first call a restore is given a marker, which its source must
 * not see.
 */
export class RestoreCheck {
  readonly #api: Api;
  readonly #markersOf: (id: string) => Markers;
  /** By label, since the reply to a create may be lost and its id learnt from a list. */
  readonly #asked = new Map<string, Restore>();
  /** By sandbox id. */
  readonly #unchecked = new Map<string, Restore>();

  constructor(api: Api, markersOf: (id: string) => Markers) {
    this.#api = api;
    this.#markersOf = markersOf;
  }

  /** Call it before a create is sent. */
  expect({ label, snapshotId }: SandboxSpec): void {
    if (snapshotId) this.#asked.set(label, { label, snapshotId, failedTries: 0 });
  }

  /** Call it with every record that the core is given. */
  notice(record: SandboxRecord): SandboxRecord {
    const restore = this.#asked.get(record.label ?? "");
    if (restore) this.#unchecked.set(record.id, restore);
    return record;
  }

  forget(id: string): void {
    this.#asked.delete(this.#unchecked.get(id)?.label ?? "");
    this.#unchecked.delete(id);
  }

  /** The relay, with nothing let through to a restore before it has been checked. */
  guard(relay: Relay): Relay {
    const { sandboxId } = relay;
    return {
      sandboxId,
      post: async (path, body, signal) => {
        const restore = this.#unchecked.get(sandboxId);
        if (restore) await this.#check(sandboxId, restore, signal);
        return relay.post(path, body, signal);
      },
    };
  }

  async #check(id: string, restore: Restore, signal: AbortSignal): Promise<void> {
    try {
      const ask = <T>(question: () => Promise<T>): Promise<T | undefined> => this.#askSource(id, restore, question);
      const sourceId = await ask(() => this.#runningSource(restore, signal));
      if (sourceId) {
        const name = `.sandport-restore-${id}`;
        const markers = this.#markersOf(id);
        await markers.put(name, signal);
        const isShared = await ask(() => this.#markersOf(sourceId).has(name, signal));
        await markers.remove(name, signal).catch(() => {});
        if (isShared) throw misrouted(sourceId);
      }
      this.forget(id);
    } catch (error) {
      throw amend(asSandboxError(error), { effect: "none" });
    }
  }

  /** A paused source is left alone: any call would wake it. */
  async #runningSource({ snapshotId }: Restore, signal: AbortSignal): Promise<string | undefined> {
    const name = (await this.#api.get(snapshotName(snapshotId), snapshot, signal))?.sourceSandboxEnvironment;
    const source = name && (await getSandbox(this.#api, name, signal));
    return source && recordOf(source).state === "running" ? idOf(source.name) : undefined;
  }

  /** Throws for the core to try again. Gives undefined, with a warning, once there is no point in that. */
  async #askSource<T>(id: string, restore: Restore, question: () => Promise<T>): Promise<T | undefined> {
    try {
      return await question();
    } catch (error) {
      const { code, message, retryable } = asSandboxError(error);
      if (code === "SANDBOX_GONE") return undefined;
      if (code !== "RATE_LIMITED") restore.failedTries += 1;
      if ((retryable || code === "ABORTED") && restore.failedTries < MOST_TRIES_OF_SOURCE) throw error;
      const warning = `Could not check that this restore is a different machine from its source. ${message}`;
      this.#api.context.emit({ type: "warning", operation: "create", sandboxId: id, message: warning });
      return undefined;
    }
  }
}

function misrouted(sourceId: string): SandboxError {
  const message =
    `Google Cloud sends the restored sandbox's calls to its source, ${sourceId}, which was left as it was. ` +
    "Try again, or terminate the source first.";
  return new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none" });
}
