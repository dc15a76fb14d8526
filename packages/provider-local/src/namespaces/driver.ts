import { SandboxError } from "@sandport/core";
import { type Channel, type Driver, type OpenShell, shellChannel } from "@sandport/core/driver";
import { abortedError, goneError, messageOf, parseInput, schemas } from "@sandport/core/internal";
import { onLoopback } from "../loopback.ts";
import { whyNoLimits } from "./cgroups/delegation.ts";
import { createSandbox } from "./create-sandbox.ts";
import type { Host } from "./host.ts";
import { chooseLauncher } from "./launch/choose-launcher.ts";
import type { Launcher, LauncherName } from "./launch/launcher.ts";
import { WORKDIR } from "./layout/layout.ts";
import { extendSandbox, whileActive } from "./lifetime.ts";
import { awaitRelay } from "./network/await-relay.ts";
import { openShell } from "./open-shell.ts";
import { deleteSnapshot, listSnapshots, takeSnapshot } from "./snapshots.ts";
import { requireSameHome } from "./state/ids.ts";
import { errnoOf } from "./state/pipes.ts";
import { readHostPorts } from "./state/records.ts";
import { endSandbox, findSandboxes, hasSupervisor, lookUp } from "./state/sandboxes.ts";
import { StateFolder } from "./state/state-folder.ts";

export interface NamespacesOptions {
  /** Absolute. */
  readonly home: string;
  /** For tests. Default: the best that the host has. */
  readonly launcher?: LauncherName | undefined;
  /** For tests: links to put first on the sandbox's PATH, such as another `sh`. */
  readonly programs?: Readonly<Record<string, string>> | undefined;
}

const capabilities = [
  "egress",
  "egressDomains",
  "secrets",
  "ports",
  "mounts",
  "snapshots",
  "list",
  "extend",
  "labels",
] as const;
const YEAR_MS = 365 * 24 * 60 * 60 * 1000;

/** Sandboxes made of Linux namespaces. There is no daemon: all state is in `home`, and each sandbox has a supervisor. */
export function namespacesDriver(
  options: NamespacesOptions,
  scope = "",
): Driver<(typeof capabilities)[number] | "resources"> {
  const state = new StateFolder(options.home);
  let launcher: Promise<Launcher> | undefined;
  let leftoversRemoved = false;
  const noLimits = whyNoLimits();

  async function host(): Promise<Host> {
    launcher ??= chooseLauncher(options.launcher).catch((error: unknown) => {
      launcher = undefined;
      throw error;
    });
    return { launcher: await launcher, state: state.make(), programs: options.programs ?? {} };
  }

  function ours(id: string): string {
    requireSameHome(state, safe(id));
    return id;
  }

  async function requireSandbox(id: string, signal: AbortSignal) {
    const record = await lookUp(state, ours(id), signal);
    if (!record) throw goneError(id);
    return record;
  }

  /** Words the host's own failures. Every step here undoes itself when it fails, or is safe to repeat. */
  async function onHost<T>(signal: AbortSignal, step: () => Promise<T>): Promise<T> {
    try {
      return await step();
    } catch (error) {
      if (SandboxError.is(error)) throw error;
      throw signal.aborted ? abortedError(signal, "unknown") : hostFailure(error, options.home);
    }
  }

  async function beforeStart(id: string, signal: AbortSignal): Promise<void> {
    const folder = state.path("sandboxes", safe(id));
    // A held shell can outlast its sandbox for a moment, and a command sent to it would end unknown.
    if (!hasSupervisor(folder)) throw goneError(ours(id));
    await awaitRelay(folder, signal);
  }

  function channel(id: string): Channel {
    const open: OpenShell = (signal) =>
      onHost(signal, async () => {
        const shell = await openShell(state.path("sandboxes", ours(id)));
        if (!shell) throw goneError(id);
        return shell;
      });
    const shells = shellChannel(open, { sandboxId: id, workdir: WORKDIR, lastingStreams: true });
    return {
      ...shells,
      async run(request, signal) {
        if (request.operation === "start") await onHost(signal, () => beforeStart(id, signal));
        return shells.run(request, signal);
      },
    };
  }

  return {
    name: "local:namespaces",
    // The relay connects from inside.
    portsReach: "any",
    privateVarTmp: true,
    capabilities: noLimits ? capabilities : [...capabilities, "resources"],
    whyLacking: { resources: noLimits },
    traits: {
      isolation: "namespaces",
      atomicNames: true,
      defaultEgress: "deny",
      readOnlyMountsEnforced: true,
      snapshotRestartsWorkload: false,
      maxTtlMs: YEAR_MS,
    },

    place: (signal) => onHost(signal, async () => `home ${state.realHome()}`),
    create: (spec, signal) =>
      onHost(signal, async () => {
        const ready = await host();
        // Looking at the sandboxes removes those that a reboot left. Trouble with one of them is not this create's.
        if (!leftoversRemoved) await findSandboxes(state, {}, signal).catch(() => {});
        leftoversRemoved = true;
        if (spec.snapshotId) safe(spec.snapshotId);
        return createSandbox(ready, spec, signal);
      }),
    get: (id, signal) => onHost(signal, () => lookUp(state, ours(id), signal)),
    find: (query, signal) => onHost(signal, () => findSandboxes(state, query, signal)),
    delete: (id, signal) => onHost(signal, () => endSandbox(state, ours(id), signal)),

    channel,

    port: (id, guestPort, signal) =>
      onHost(signal, async () => {
        if (!(await requireSandbox(id, signal)).ports?.includes(guestPort)) return undefined;
        const port = readHostPorts(state.path("sandboxes", id))?.[guestPort];
        if (port) return onLoopback(port);
        const message = "The sandbox's ports are not published yet.";
        throw new SandboxError("SANDBOX_UNREACHABLE", message, { effect: "none", retryable: true, sandboxId: id });
      }),

    snapshot: (id, signal) =>
      onHost(signal, async () => {
        await requireSandbox(id, signal);
        const ready = await host();
        const folder = ready.state.path("sandboxes", id);
        return whileActive(folder, () => takeSnapshot(ready, folder, scope, signal)).catch(async (error: unknown) => {
          if (await lookUp(state, id, signal)) throw error;
          // The copy may have written into the folder after the supervisor had removed it.
          await endSandbox(state, id, signal);
          throw goneError(id);
        });
      }),
    deleteSnapshot: (snapshotId, signal) => onHost(signal, () => deleteSnapshot(state, safe(snapshotId))),
    listSnapshots: (signal) => onHost(signal, async () => listSnapshots(state, scope)),

    extend: (id, request, signal) =>
      onHost(signal, async () => {
        await requireSandbox(id, signal);
        return extendSandbox(state, id, request, signal);
      }),
  };
}

/** An id becomes part of a path. */
function safe(id: string): string {
  return parseInput(schemas.id, id, "id");
}

function hostFailure(cause: unknown, home: string): SandboxError {
  const errno = errnoOf(cause);
  const said = messageOf(cause).trim();
  if (errno === "EACCES" || errno === "EPERM") {
    const message = `This user may not use ${home} (${said}). Set SANDPORT_HOME to a folder of the user's own.`;
    return new SandboxError("ACCESS_DENIED", message, { effect: "none", cause });
  }
  if (errno === "EMFILE" || errno === "ENFILE" || errno === "EAGAIN" || errno === "ENOMEM") {
    const message = `The host is out of descriptors, processes or memory (${said}). End sandboxes, or raise the limit.`;
    return new SandboxError("LIMIT_EXCEEDED", message, { effect: "none", retryable: true, cause });
  }
  const message = `local:namespaces failed in ${home} (${said}). SANDPORT_HOME must be a writable folder on a local disk.`;
  return new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause });
}
