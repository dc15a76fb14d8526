import { SandboxError } from "@sandport/core";
import type { Driver, DriverContext, SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import { messageOf, throwIfAborted } from "@sandport/core/internal";
import { currentOwner } from "./owner.ts";
import { backendOf, type Placement } from "./placement.ts";
import { confirmRecord, readRecords, removeRecord, writeRecord } from "./records.ts";
import { orphansAmong, reap } from "./sweep.ts";
import { watchdogFor } from "./watchdog.ts";

export interface OwnershipSettings {
  readonly home: string;
  placement(): Promise<Placement>;
}

/** This process's records by sandbox id, whichever provider object ends the sandbox. */
const held = new Map<string, { path: string; expiresAt: number }>();

/** Adds `endWithProcess` to a local driver, and a sweep for dead owners' sandboxes before its first use. */
export function withOwnership(driver: Driver, settings: OwnershipSettings, context: DriverContext): Driver {
  const { home } = settings;
  let swept: Promise<void> | undefined;

  async function sweep(): Promise<void> {
    const files = await readRecords(home);
    if (files.length === 0) return;
    const placement = await settings.placement();
    const orphans = await orphansAmong(files, placement.runtime, backendOf(placement));
    await Promise.all(orphans.map((file) => reap(driver, file, AbortSignal.timeout(context.budgets().requestMs))));
  }

  function sweepOnce(): Promise<void> {
    swept ??= sweep().catch((error) => {
      const message = `Sandboxes whose owner has died could not be ended: ${messageOf(error)}`;
      context.emit({ type: "warning", operation: "sweep", message });
    });
    return swept;
  }

  async function recordOwner({ token }: SandboxSpec): Promise<string> {
    const placement = await settings.placement();
    const [holder, owner] = await Promise.all([watchdogFor(home, placement), currentOwner()]);
    const where = { runtime: placement.runtime, backend: backendOf(placement) };
    return writeRecord(home, holder, { version: 1, owner, ...where, token, writtenAt: Date.now() }).catch((cause) => {
      const message = `endWithProcess keeps a record in ${home}, which failed: ${messageOf(cause)}. Set SANDPORT_HOME to a writable folder.`;
      throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause });
    });
  }

  async function createOwned(spec: SandboxSpec, signal: AbortSignal): Promise<SandboxRecord> {
    for (const [id, { expiresAt }] of held) if (expiresAt < Date.now()) await release(id);
    const path = await recordOwner(spec);
    try {
      throwIfAborted(signal);
      const record = await driver.create(spec, signal);
      // Far enough past its end that the backend has surely ended it.
      held.set(record.id, { path: await confirmRecord(path), expiresAt: Date.now() + spec.ttlMs + 60_000 });
      return record;
    } catch (error) {
      // A name may be taken by this very create, if a relay sent it twice.
      if (SandboxError.is(error) && error.effect === "none" && !(await exists(spec, error, signal))) {
        await removeRecord(path);
      }
      throw error;
    }
  }

  async function exists({ token }: SandboxSpec, error: SandboxError, signal: AbortSignal): Promise<boolean> {
    if (error.code !== "CONFLICT") return false;
    const records = await driver.find({ token }, signal).catch(() => undefined);
    return records?.some(({ label }) => label?.includes(token)) ?? true;
  }

  return {
    ...driver,
    capabilities: [...new Set([...driver.capabilities, "endWithProcess" as const])],
    async prepare(spec, signal) {
      const watching = spec.endWithProcess && settings.placement().then((placement) => watchdogFor(home, placement));
      await Promise.all([driver.prepare?.(spec, signal), sweepOnce(), watching]);
    },
    create: (spec, signal) => (spec.endWithProcess ? createOwned(spec, signal) : driver.create(spec, signal)),
    get: (id, signal) => sweepOnce().then(() => driver.get(id, signal)),
    find: (query, signal) => sweepOnce().then(() => driver.find(query, signal)),
    async delete(id, signal) {
      await driver.delete(id, signal);
      await release(id);
    },
  };
}

async function release(id: string): Promise<void> {
  const path = held.get(id)?.path;
  held.delete(id);
  // A record that stays names a sandbox that is gone, and the watchdog clears it.
  if (path) await removeRecord(path).catch(() => {});
}
