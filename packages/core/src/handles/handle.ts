import type { Capability } from "../api/capability.ts";
import { invalidInput, parseInput } from "../api/parse-input.ts";
import type { Sandbox } from "../api/sandbox.ts";
import { SandboxError } from "../api/sandbox-error.ts";
import * as schemas from "../api/schemas.ts";
import { goneError, pausedError, recordsLostError, unreachableError } from "../api/state-errors.ts";
import { capabilitiesKey, requireCapability } from "../api/supports.ts";
import { createCommands } from "../commands/commands.ts";
import type { SandboxRecord } from "../driver/driver.ts";
import type { Guest } from "../driver/guest.ts";
import { createFiles } from "../files/sandbox-files.ts";
import { encodeRef, encodeSnapshotRef, type SandboxAddress } from "../formats/ref.ts";
import type { Backend } from "../lifecycle/backend.ts";
import { commandHost, publishedPort } from "../lifecycle/command-host.ts";
import { connectionTo } from "../lifecycle/connections.ts";
import { envKey } from "../lifecycle/copy-source.ts";
import { examine, type Finding } from "../lifecycle/examine.ts";
import { requestExtension } from "../lifecycle/extend.ts";
import type { PausedAddress } from "../lifecycle/get.ts";
import { noteHeld } from "../lifecycle/held-connections.ts";
import { infoOf } from "../lifecycle/list.ts";
import { requestPause, requestResume } from "../lifecycle/pause.ts";
import { terminate } from "../lifecycle/terminate.ts";
import { tunnelsOnFirstUse } from "../tunnels/on-first-use.ts";
import { guardedGuest } from "./guarded-guest.ts";
import { KnownExpiry } from "./known-expiry.ts";
import { blameLifetime } from "./lifetime-errors.ts";
import { traceSandbox } from "./traced-calls.ts";

type Signal = AbortSignal | undefined;

interface Origin {
  /** Where the sandbox is. If a ref says so, this provider may look elsewhere. */
  readonly place: string | undefined;
  /** Disposal terminates it. */
  readonly owned?: boolean;
}

/** Sends no request. Every method is here at run time; one that the provider lacks throws UNSUPPORTED. */
export function openHandle(
  backend: Backend,
  found: SandboxAddress | PausedAddress,
  { place, owned = false }: Origin,
): Sandbox<Capability> {
  const { id } = found;
  const connection = connectionTo(backend, id);
  let bound: { address: SandboxAddress; guest: Guest } | undefined;
  let disposed = false;
  const expiry = new KnownExpiry(connection, found.expiresAt, () => bound?.address.generation);

  function bind(address: SandboxAddress): void {
    bound = { address, guest: connection.guest(address.generation) };
    connection.address = address;
  }

  function identified(): { address: SandboxAddress; guest: Guest } {
    if (!bound) throw pausedError(id);
    return bound;
  }

  const checkPlace = (signal: Signal): Promise<void> => backend.checkPlace("ref", place, signal);
  const explain = (error: unknown): unknown => (connection.terminated ? error : blameLifetime(error, id, expiry));

  async function liveRecord(signal: Signal): Promise<SandboxRecord> {
    await checkPlace(signal);
    const record = await backend.get(id, signal);
    if (!record || record.state === "terminated") throw explain(goneError(id, undefined, record?.endReason));
    expiry.learn(record.expiresAt);
    return record;
  }

  async function look(record: SandboxRecord, signal: Signal, budgetMs?: number): Promise<Finding> {
    const finding = await examine(backend, record, { signal, budgetMs, generation: bound?.address.generation });
    if (finding.is === "gone" || finding.is === "vacant") throw explain(goneError(id));
    if (finding.is === "blank") throw recordsLostError("SANDBOX_GONE", id);
    if (finding.is !== "answering") return finding;
    if (!bound) bind(finding.address);
    expiry.learn(finding.address.expiresAt);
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
  expiry.learn(found.expiresAt);
  const guest = guardedGuest({
    current: () => identified().guest,
    before: (signal) => (bound ? checkPlace(signal) : confirm(signal)),
    answered: () => expiry.noteAnswer(),
    explain,
  });
  // A tunnel tidies up in the background, which must not call a terminated sandbox: some backends would boot a machine.
  const whileAlive = guardedGuest({
    current: () => guest,
    before: async () => connection.terminated && Promise.reject(goneError(id)),
    answered: () => {},
    explain: (error) => error,
  });
  const tunnels = tunnelsOnFirstUse(commandHost(backend, id, whileAlive), {
    ownGuest: backend.driver.guest !== undefined,
  });

  const sandbox: Sandbox<Capability> = {
    id,
    get generation() {
      return identified().address.generation;
    },
    get ref() {
      return encodeRef(backend.name, { ...identified().address, expiresAt: expiry.date }, place);
    },
    get workdir() {
      return identified().address.workdir;
    },
    get expiresAt() {
      return expiry.date;
    },
    files: createFiles(guest.files, (operation, message) => backend.warn(operation, id, message)),
    ...createCommands(commandHost(backend, id, guest)),
    ...tunnels.methods,

    async info(options) {
      const signal = schemas.signalOf(options);
      const record = await liveRecord(signal);
      const finding = backend.driver.lookUp ? await glance(record, signal) : await confirm(signal);
      const name = finding?.is === "answering" ? finding.identity.name : undefined;
      return { ...infoOf(backend, record), ...(name && { name }), expiresAt: expiry.date };
    },

    async terminate(options) {
      const signal = schemas.signalOf(options);
      await checkPlace(signal);
      await terminate(backend, id, signal);
      await tunnels.closeAll();
    },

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
      const record = await liveRecord(signal);
      await glance(record, signal);
      if (record.state !== "paused") {
        const { address } = bound ?? (await confirm(signal));
        await backend.driver.beforePause(address, signal);
      }
      await requestPause(backend, id, signal);
    },

    async resume(options) {
      requireCapability(backend, "pause", "resume()");
      const signal = schemas.signalOf(options);
      await checkPlace(signal);
      // A paused guest cannot say which machine it is, so that is checked afterwards.
      await requestResume(backend, id, signal).catch((error: unknown) => Promise.reject(explain(error)));
      await confirm(signal, backend.budgets.readyMs);
    },

    async snapshot(options) {
      requireCapability(backend, "snapshots", "snapshot()");
      const signal = schemas.signalOf(options);
      const { address, identity } = await confirm(signal);
      const snapshotId = await backend.driver.takeSnapshot({ address, name: identity.name, rebind: bind }, signal);
      return encodeSnapshotRef(backend.name, snapshotId, place);
    },

    async extend(ttlMs, options) {
      requireCapability(backend, "extend", "extend()");
      const signal = schemas.signalOf(options);
      const askedMs = parseInput(schemas.durationMs, ttlMs, "ttlMs");
      // Where only the guest can tell, the id may lead to another sandbox by now.
      await (backend.driver.lookUp ? checkPlace(signal) : confirm(signal));
      expiry.learn(
        await requestExtension(backend, id, askedMs, signal).catch((error) => Promise.reject(explain(error))),
      );
      return expiry.date;
    },

    async [Symbol.asyncDispose]() {
      if (owned && !connection.terminated) await terminate(backend, id, undefined);
      await (connection.terminated ? tunnels.closeAll() : tunnels.stopIfIdle());
      if (!disposed) connection.handles -= 1;
      disposed = true;
    },
  };
  if (backend.options.tracer) traceSandbox(backend.options.tracer, backend.name, sandbox);
  connection.handles += 1;
  noteHeld(connection);
  return Object.defineProperties(sandbox, {
    [capabilitiesKey]: { value: backend.capabilities },
    [envKey]: { value: guest.readEnv },
  });
}
