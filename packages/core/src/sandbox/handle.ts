import { createCommands } from "../commands/commands.ts";
import type { SandboxRecord } from "../drivers/driver.ts";
import { SandboxError } from "../errors/sandbox-error.ts";
import { createFiles } from "../files/sandbox-files.ts";
import type { Guest } from "../guest/guest.ts";
import { examine, type Finding } from "../lifecycle/examine.ts";
import type { PausedAddress } from "../lifecycle/get.ts";
import { infoOf } from "../lifecycle/list.ts";
import { requestPause, requestResume } from "../lifecycle/pause.ts";
import { takeRestartingSnapshot } from "../lifecycle/restarting-snapshot.ts";
import { takeSnapshot } from "../lifecycle/snapshot.ts";
import { goneError, pausedError, unreachableError } from "../lifecycle/state-errors.ts";
import { terminate } from "../lifecycle/terminate.ts";
import type { Backend } from "../provider/backend.ts";
import type { Capability } from "../provider/capability.ts";
import { capabilitiesKey, requireCapability } from "../provider/supports.ts";
import { invalidInput, parseInput } from "../validation/parse-input.ts";
import * as schemas from "../validation/schemas.ts";
import { commandHost, publishedPort } from "./command-host.ts";
import { deferredGuest } from "./deferred-guest.ts";
import { showInDiagnostics } from "./diagnostics.ts";
import { encodeRef, type SandboxAddress } from "./ref.ts";
import type { Sandbox } from "./sandbox.ts";

type Signal = AbortSignal | undefined;

/** Sends no request. Every method is here at run time; one that the provider lacks throws UNSUPPORTED. */
export function openHandle(
  backend: Backend,
  found: SandboxAddress | PausedAddress,
  { owned }: { owned: boolean } = { owned: false },
): Sandbox<Capability> {
  const { id, expiresAt } = found;
  const connection = backend.connections.open(id);
  let bound: { address: SandboxAddress; guest: Guest } | undefined;
  let disposed = false;

  function bind(address: SandboxAddress): void {
    bound = { address, guest: connection.guest(address.generation) };
    connection.address = address;
  }

  function identified(): { address: SandboxAddress; guest: Guest } {
    if (!bound) throw pausedError(id);
    return bound;
  }

  async function liveRecord(signal: Signal): Promise<SandboxRecord> {
    const record = await backend.get(id, signal);
    if (!record || record.state === "terminated") throw goneError(id);
    return record;
  }

  async function look(record: SandboxRecord, signal: Signal, budgetMs?: number): Promise<Finding> {
    const finding = await examine(backend, record, { signal, budgetMs, generation: bound?.address.generation });
    if (finding.is === "gone" || finding.is === "vacant") throw goneError(id);
    if (finding.is === "answering" && !bound) bind(finding.address);
    return finding;
  }

  /** Throws unless this very sandbox is running and answers. */
  async function confirm(signal: Signal, budgetMs?: number): Promise<Extract<Finding, { is: "answering" }>> {
    const finding = await look(await liveRecord(signal), signal, budgetMs);
    if (finding.is === "answering") return finding;
    if (finding.is === "unreachable") throw finding.error;
    throw finding.is === "paused" ? pausedError(id) : unreachableError(id, "is still starting.");
  }

  /** The backend cannot tell that the machine was replaced. A guest that is silent or busy leaves its word standing. */
  async function glance(record: SandboxRecord, signal: Signal): Promise<Finding | undefined> {
    if (record.state !== "running") return undefined;
    return look(record, signal, 0).catch((error: unknown) => {
      if (!SandboxError.is(error) || !error.retryable) throw error;
      return undefined;
    });
  }

  if ("generation" in found) bind(found);
  const guest =
    bound && !backend.traits.snapshotRestartsWorkload
      ? bound.guest
      : deferredGuest(
          () => identified().guest,
          async (signal) => bound ?? confirm(signal),
        );

  const sandbox: Sandbox<Capability> = {
    id,
    get generation() {
      return identified().address.generation;
    },
    get ref() {
      return encodeRef(backend.name, identified().address);
    },
    get workdir() {
      return identified().address.workdir;
    },
    expiresAt: new Date(expiresAt),
    files: createFiles(guest.files),
    ...createCommands(commandHost(backend, id, guest)),

    async info(options) {
      const signal = schemas.signalOf(options);
      const record = await liveRecord(signal);
      const finding = backend.driver.bootsOnCall ? await confirm(signal) : await glance(record, signal);
      const name = finding?.is === "answering" ? finding.identity.name : undefined;
      return { ...infoOf(backend, record), ...(name && { name }), expiresAt: new Date(expiresAt) };
    },

    terminate: async (options) => terminate(backend, id, schemas.signalOf(options)),

    async port(guestPort, options) {
      requireCapability(backend, "ports", "port()");
      const signal = schemas.signalOf(options);
      const port = parseInput(schemas.port, guestPort, "port");
      const record = await liveRecord(signal);
      if (record.state === "paused") throw pausedError(id);
      await glance(record, signal);
      const address = await publishedPort(backend, id, port, signal);
      if (address) return address;
      throw invalidInput(`port ${guestPort} was not declared. Create the sandbox with ports: [${guestPort}].`);
    },

    async pause(options) {
      requireCapability(backend, "pause", "pause()");
      const signal = schemas.signalOf(options);
      await glance(await liveRecord(signal), signal);
      await requestPause(backend, id, signal);
    },

    async resume(options) {
      requireCapability(backend, "pause", "resume()");
      const signal = schemas.signalOf(options);
      // A paused guest cannot say which machine it is, so that is checked afterwards.
      await requestResume(backend, id, signal);
      await confirm(signal, backend.budgets.readyMs);
    },

    async snapshot(options) {
      requireCapability(backend, "snapshots", "snapshot()");
      const signal = schemas.signalOf(options);
      const { address, identity } = await confirm(signal);
      if (!backend.traits.snapshotRestartsWorkload) return takeSnapshot(backend, id, signal);
      return takeRestartingSnapshot(backend, { address, name: identity.name, rebind: bind });
    },

    async [Symbol.asyncDispose]() {
      if (owned && !connection.terminated) await terminate(backend, id, undefined);
      if (!disposed) connection.handles -= 1;
      disposed = true;
    },
  };
  connection.handles += 1;
  showInDiagnostics(connection);
  return Object.defineProperty(sandbox, capabilitiesKey, { value: backend.capabilities });
}
