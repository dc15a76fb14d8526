import { SandboxError } from "@sandport/core";
import type { Driver, DriverContext, SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import { messageOf, throwIfAborted } from "@sandport/core/internal";
import { orphansAmong, reap } from "./orphans.ts";
import { currentOwner } from "./owner.ts";
import { backendOf, type Placement } from "./placement.ts";
import { confirmRecord, readRecords, removeRecord, writeRecord } from "./records.ts";
import { watchdogFor } from "./watchdog.ts";

export interface OwnershipSettings {
  readonly home: string;
  placement(): Promise<Placement>;
}

/** This process's records by sandbox id, whichever provider object ends the sandbox. */
const held = new Map<string, { path: string; expiresAt: number; driver: Driver }>();

/** Adds `endWithProcess` to a local driver, and ends dead owners' sandboxes before its first use. */
export function withOwnership(driver: Driver, settings: OwnershipSettings, context: DriverContext): Driver {
  const { home } = settings;
  let orphansEnded: Promise<void> | undefined;

  async function endOrphans(): Promise<void> {
    const files = await readRecords(home);
    if (files.length === 0) return;
    const placement = await settings.placement();
    const orphans = await orphansAmong(files, placement.runtime, backendOf(placement));
    await Promise.all(orphans.map((file) => reap(driver, file, AbortSignal.timeout(context.budgets().requestMs))));
  }

  function endOrphansOnce(): Promise<void> {
    orphansEnded ??= endOrphans().catch((error) => {
      const message = `Sandboxes whose owner has died could not be ended: ${messageOf(error)}`;
      context.emit({ type: "warning", operation: "sweep", message });
    });
    return orphansEnded;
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
    await releaseEnded(signal);
    const path = await recordOwner(spec);
    try {
      throwIfAborted(signal);
      const record = await driver.create(spec, signal);
      held.set(record.id, { path: await confirmRecord(path), expiresAt: Date.now() + spec.ttlMs, driver });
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
      await Promise.all([driver.prepare?.(spec, signal), endOrphansOnce(), watching]);
    },
    create: (spec, signal) => (spec.endWithProcess ? createOwned(spec, signal) : driver.create(spec, signal)),
    get: (id, signal) => endOrphansOnce().then(() => driver.get(id, signal)),
    find: (query, signal) => endOrphansOnce().then(() => driver.find(query, signal)),
    async delete(id, signal) {
      await driver.delete(id, signal);
      await release(id);
    },
  };
}

/** Any process may have extended a sandbox, so one that is past its time is looked up first. */
async function releaseEnded(signal: AbortSignal): Promise<void> {
  for (const [id, entry] of held) {
    if (entry.expiresAt > Date.now()) continue;
    const record = await entry.driver.get(id, signal).catch(() => entry);
    if (record) entry.expiresAt = Number(record.expiresAt);
    else await release(id);
  }
}

async function release(id: string): Promise<void> {
  const path = held.get(id)?.path;
  held.delete(id);
  // A record that stays names a sandbox that is gone, and the watchdog clears it.
  if (path) await removeRecord(path).catch(() => {});
}
