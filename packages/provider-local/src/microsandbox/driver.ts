import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { SandboxError } from "@sandport/core";
import { type Driver, type DriverContext, type OpenShell, type SandboxSpec, shellChannel } from "@sandport/core/driver";
import { unsupported } from "@sandport/core/internal";
import * as z from "zod/mini";
import { DEFAULT_IMAGE, inImageWorkdir, parseReference } from "../images/image.ts";
import { activityFileOf, labelledRecord, labels, labelsFor } from "../images/labels.ts";
import { onLoopback } from "../loopback.ts";
import { parseJson } from "../parse-json.ts";
import { newSnapshotId, snapshotIdIn } from "../snapshot-ids.ts";
import { afterStart, beforeStop } from "./boot.ts";
import { configure } from "./configure.ts";
import { translate, unless } from "./errors.ts";
import { openShell } from "./exec-stream.ts";
import { noteActivity } from "./idleness.ts";
import { HOST_PORTS_LABEL, ID_LABEL, idFor, Machines, machineName } from "./machines.ts";
import { pullIfMissing } from "./pull.ts";
import { type Connection, loadSdk } from "./sdk.ts";
import { keepPrivate, placeOf, resolveStore } from "./store.ts";

export interface MicrosandboxSettings {
  /** For a create that names none. */
  readonly image?: string | undefined;
  moduleUrl(): string;
}

export function microsandboxDriver(settings: MicrosandboxSettings, context: DriverContext): Driver {
  const store = resolveStore();
  const machines = new Machines(async () => loadSdk(settings.moduleUrl()), store);
  const imageOf = (spec: SandboxSpec): string => spec.image ?? settings.image ?? DEFAULT_IMAGE;

  return {
    name: "local:microsandbox",
    capabilities: [
      "image",
      "resources",
      "egress",
      "egressDomains",
      "secrets",
      "ports",
      "mounts",
      "snapshots",
      "list",
      "extend",
      "labels",
    ],
    traits: {
      isolation: "microvm",
      atomicNames: true,
      defaultEgress: "deny",
      readOnlyMountsEnforced: true,
      snapshotRestartsWorkload: true,
      maxTtlMs: 30 * 24 * 60 * 60 * 1000,
    },
    defaultImage: settings.image,
    portsReach: "outward",
    privateVarTmp: true,
    place: () => machines.use(() => placeOf(store)),

    check(spec) {
      // The package would take a path for a folder of the host's, and run in it with no overlay.
      parseReference(imageOf(spec));
      if (spec.cpus !== undefined && !(Number.isInteger(spec.cpus) && spec.cpus <= 255)) {
        throw unsupported("A microVM has whole processors: options.cpus must be a whole number from 1 to 255.");
      }
    },

    prepare: (spec) =>
      machines.use(async (sdk) => {
        if (!spec.snapshotId) await pullIfMissing(sdk, imageOf(spec), `sandport-pull-${spec.token}`, context.emit);
      }),

    create: (spec) =>
      machines.use(async (sdk) => {
        const id = idFor(spec);
        const snapshot = spec.snapshotId && snapshotName(spec.snapshotId);
        const image = snapshot ? (await sdk.Snapshot.open(snapshot)).imageRef : imageOf(spec);
        const hostPorts = await freePorts(spec.ports);
        const stored = {
          ...labelsFor(spec, "microsandbox", image),
          [ID_LABEL]: id,
          [HOST_PORTS_LABEL]: JSON.stringify(hostPorts),
        };
        const plan = { name: machineName(id), root: snapshot ? { snapshot } : { image }, labels: stored, hostPorts };
        await keepPrivate(store, "sandboxes");
        if (spec.secrets) await keepPrivate(store, "db");
        const connection = await configure(sdk, spec, plan).create().catch(bootFailed);
        await connection.detach();
        return labelledRecord(id, "running", stored);
      }),

    boot: (id) => machines.use(async () => afterStart(await (await machines.require(id)).handle.connect())),
    get: async (id) => (await machines.get(id))?.record,
    find: () => machines.list(),
    delete: (id) => machines.remove(id),

    extend: (id, request) =>
      machines.use(async () => {
        const machine = await machines.require(id);
        const [expiresAt] = await Promise.all([machines.extend(machine, request), noteActivity(machine)]);
        return expiresAt;
      }),

    channel(id) {
      // The shells share one connection, which is replaced once a shell fails to open on it.
      let connection: Promise<[Connection, activityFile: string]> | undefined;
      const open: OpenShell = async () => {
        try {
          connection ??= machines
            .require(id)
            .then(async ({ handle, labels }) => [await handle.connect(), activityFileOf(labels)]);
          return await openShell(...(await connection));
        } catch (cause) {
          connection = undefined;
          const error = translate(cause);
          throw error.retryable ? new SandboxError("SANDBOX_UNREACHABLE", error.message, { ...error, cause }) : error;
        }
      };
      // Nothing reads from an idle shell, so its end goes unnoticed.
      return shellChannel(open, { sandboxId: id, gated: true });
    },

    entrypoint: (id) =>
      machines.use(async (sdk) => {
        const { config } = await sdk.Image.inspect((await machines.require(id)).labels[labels.image] ?? "");
        return inImageWorkdir([...(config?.entrypoint ?? []), ...(config?.cmd ?? [])], config?.workingDir);
      }),

    async port(id, guestPort) {
      const stored = (await machines.require(id)).labels[HOST_PORTS_LABEL] ?? "";
      const port = parseJson(z.record(z.string(), z.int()), stored)?.[guestPort];
      return port ? onLoopback(port) : undefined;
    },

    snapshot: (id, signal) =>
      machines.use(async () => {
        const snapshotId = newSnapshotId(context.scope);
        const machine = await context.read("get", () => machines.require(id), signal);
        const { handle } = machine;
        await noteActivity(machine);
        await keepPrivate(store, "snapshots");
        await beforeStop(await handle.connect());
        await handle.stop();
        try {
          await handle.snapshot(snapshotName(snapshotId));
        } finally {
          const restarted = await handle.startDetached();
          await afterStart(restarted);
          await restarted.detach();
        }
        return snapshotId;
      }),

    listSnapshots: () =>
      machines.use(async (sdk) =>
        (await sdk.Snapshot.list()).flatMap(({ name, createdAt }) => {
          const id = snapshotIdIn(name ?? "", snapshotName(""), context.scope);
          return id ? { id, createdAt } : [];
        }),
      ),

    deleteSnapshot: (snapshotId) =>
      machines.use((sdk) => sdk.Snapshot.remove(snapshotName(snapshotId), { force: true })).catch(unless("NOT_FOUND")),
  };
}

/** The package takes a name with a slash for a path. */
function snapshotName(snapshotId: string): string {
  return `sandport-${encodeURIComponent(snapshotId)}`;
}

/** The package cannot say which port the system gave it, so they are picked just before. */
async function freePorts(guestPorts: readonly number[]): Promise<Record<string, number>> {
  const servers = guestPorts.map((port) => [port, createServer().listen(0, "127.0.0.1")] as const);
  try {
    await Promise.all(servers.map(([, server]) => once(server, "listening")));
    return Object.fromEntries(servers.map(([port, server]) => [port, (server.address() as AddressInfo).port]));
  } finally {
    for (const [, server] of servers) server.close();
  }
}

/** The call has returned, so no machine is still to come: the core looks once for what it left, and removes that. */
function bootFailed(cause: unknown): never {
  const error = translate(cause);
  if (error.effect === "none") throw error;
  const remedy = "If none starts on this host, `npx msb doctor` says why.";
  throw new SandboxError(error.code, `The microVM did not start. ${error.message}. ${remedy}`, {
    effect: "applied",
    cause,
  });
}
