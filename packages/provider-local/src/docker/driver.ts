import { type Capability, SandboxError } from "@sandport/core";
import type { Driver, DriverContext, SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import { amend, invalidInput, messageOf } from "@sandport/core/internal";
import * as z from "zod/mini";
import { DEFAULT_IMAGE, inImageWorkdir, parseReference } from "../images/image.ts";
import { ceilingOf, type Labels, labelledRecord, labelsFor } from "../images/labels.ts";
import { onLoopback } from "../loopback.ts";
import { bootContainer } from "./boot.ts";
import { containerConfig } from "./container-config.ts";
import { Containers, type DockerRuntime, shortId } from "./containers.ts";
import { dockerChannel } from "./docker-channel.ts";
import type { EngineAddress } from "./engine/address.ts";
import { Engine } from "./engine/engine.ts";
import { placeOf } from "./engine/place.ts";
import { checkEngineFits } from "./engine-fit.ts";
import { startEngineTimer } from "./engine-timer.ts";
import { extendSandbox, tellFirstProcess } from "./extension.ts";
import { Gateways } from "./gateway/gateways.ts";
import { gatewayOf } from "./gateway/label.ts";
import { imageCommand, inspectImage } from "./images/inspect.ts";
import { pullImage } from "./images/pull.ts";
import {
  deleteSnapshot,
  listSnapshots,
  snapshotImage,
  snapshotNotFound,
  storedSnapshotImage,
} from "./images/snapshots.ts";
import { confirmLimits, hasProcessLimit } from "./limits.ts";
import { findSandboxes, lookUp } from "./look-up.ts";
import { PendingWork } from "./pending-work.ts";
import { removeSandbox } from "./removal.ts";
import { takeSnapshot } from "./take-snapshot.ts";

export interface DockerSettings {
  readonly runtime: DockerRuntime;
  /** For a create that names none. */
  readonly image?: string | undefined;
  /** Gives the same engine every time. */
  address(): Promise<EngineAddress>;
}

const CAPABILITIES: Capability[] = [
  "image",
  "resources",
  "egress",
  "egressDomains",
  "secrets",
  "ports",
  "mounts",
  "pause",
  "list",
  "extend",
  "labels",
];

export function dockerDriver(settings: DockerSettings, context: DriverContext): Driver {
  const { runtime } = settings;
  const engine = new Engine(settings.address);
  const containers = new Containers(engine, runtime);
  const gateways = new Gateways(containers, context);
  const startingTimers = new PendingWork();
  /** The ceilings of those that are booted, with no engine timer yet. */
  const untimed = new Map<string, Date | undefined>();
  const commits = new PendingWork();
  const defaultImage = settings.image ?? DEFAULT_IMAGE;
  let tidied: Promise<unknown> | undefined;
  let toldOfProcessLimit = false;

  const imageOf = (spec: SandboxSpec): string =>
    spec.snapshotId ? snapshotImage(spec.snapshotId) : (spec.image ?? defaultImage);
  const storedImageOf = async (spec: SandboxSpec, signal: AbortSignal): Promise<string> =>
    spec.snapshotId ? storedSnapshotImage(engine, spec.snapshotId, signal) : imageOf(spec);
  const warn = (operation: string, sandboxId: string, message: string): void =>
    context.emit({ type: "warning", operation, sandboxId, message });

  /** Once the first shell is attached, since the engine locks a container while it signals it. */
  function startTimer(id: string): void {
    const ceiling = untimed.get(id);
    if (!ceiling) return;
    untimed.delete(id);
    const timer = context.read("expire", (signal) => startEngineTimer(engine, id, ceiling, signal));
    const failed = (error: unknown): void =>
      warn("expire", id, `The engine keeps no timer of its own for this sandbox: ${messageOf(error)}`);
    void startingTimers.track(id, timer.catch(failed));
  }

  async function create(spec: SandboxSpec, stored: Labels, signal: AbortSignal): Promise<SandboxRecord> {
    const query = { name: `sandport-${runtime}-${spec.nameKey ?? spec.token}` };
    const { podman } = await engine.kind(signal);
    const body = containerConfig(spec, { runtime, podman, image: await storedImageOf(spec, signal), labels: stored });
    const reply = await engine
      .call({ operation: "create", method: "POST", path: "/containers/create", query, body }, signal)
      .catch((error: unknown) => {
        // Only a relay that sent this very request twice can have taken a token's name.
        throw !spec.nameKey && SandboxError.is(error, "CONFLICT") ? amend(error, { effect: "unknown" }) : error;
      });
    const id = shortId(reply.json(z.object({ Id: z.hex().check(z.length(64)) })).Id);
    return labelledRecord(id, "starting", stored);
  }

  return {
    name: `local:${runtime}`,
    // Under runsc a commit silently misses the sandbox's writes.
    capabilities: runtime === "docker" ? [...CAPABILITIES, "snapshots"] : CAPABILITIES,
    traits: {
      isolation: runtime === "docker" ? "container" : "gvisor",
      atomicNames: true,
      defaultEgress: "deny",
      readOnlyMountsEnforced: true,
      snapshotRestartsWorkload: false,
      maxTtlMs: 30 * 24 * 60 * 60 * 1000,
    },
    // Under runsc, starting a process takes many times as long.
    budgets: runtime === "gvisor" ? { readyMs: 180_000, requestMs: 60_000 } : {},
    defaultImage,
    portsReach: "outward",
    privateVarTmp: true,

    place: async () => placeOf(await engine.address()),

    check(spec) {
      parseReference(imageOf(spec));
      if (spec.memoryMb !== undefined && spec.memoryMb < 6) throw invalidInput("options.memoryMb must be at least 6.");
      if (spec.cpus !== undefined && spec.cpus < 0.01) throw invalidInput("options.cpus must be at least 0.01.");
    },

    async prepare(spec, signal) {
      const [present] = await Promise.all([
        context.read(
          "image",
          async (signal) => inspectImage(engine, await storedImageOf(spec, signal), signal),
          signal,
        ),
        context.read("info", (signal) => checkEngineFits(engine, runtime, spec, signal), signal),
      ]);
      tidied ??= findSandboxes(
        containers,
        { status: ["created"] },
        AbortSignal.timeout(context.budgets().requestMs),
      ).catch(() => {});
      if (present) return;
      if (spec.snapshotId) throw snapshotNotFound();
      await pullImage(engine, imageOf(spec), context.emit, signal);
    },

    create: (spec, signal) =>
      gateways.around(spec, labelsFor(spec, runtime, imageOf(spec)), (stored) => create(spec, stored, signal), signal),

    async boot(id, signal) {
      const container = await containers.require(id, signal);
      confirmLimits(container);
      if (!hasProcessLimit(container) && !toldOfProcessLimit) {
        toldOfProcessLimit = true;
        warn("create", id, "This engine sets no limit on a sandbox's processes. It needs the pids cgroup controller.");
      }
      await bootContainer(containers, container, (message) => warn("create", id, message), signal);
      await gateways.attach(container, signal);
      untimed.set(id, ceilingOf(container.Config.Labels ?? {}));
    },

    async get(id, signal) {
      const record = await lookUp(containers, id, signal);
      return record?.state === "paused" && commits.of(id) ? { ...record, state: "running" } : record;
    },
    find: ({ nameKey }, signal) => findSandboxes(containers, nameKey ? { name: [nameKey] } : {}, signal),
    delete(id, signal) {
      untimed.delete(id);
      gateways.abandon(id);
      return removeSandbox(containers, id, signal);
    },
    channel: (id) =>
      dockerChannel(containers, id, { ownPause: () => commits.of(id), onAttached: () => startTimer(id) }),

    async entrypoint(id, signal) {
      const { Image, Config } = await containers.require(id, signal);
      return inImageWorkdir(await imageCommand(engine, Image, signal), Config.WorkingDir);
    },

    async port(id, guestPort, signal) {
      const { Config, NetworkSettings } = await containers.require(id, signal);
      const [binding] = NetworkSettings.Ports?.[`${guestPort}/tcp`] ?? [];
      const port = gatewayOf(Config.Labels ?? {})?.hostPorts[guestPort] ?? Number(binding?.HostPort);
      return port ? onLoopback(port) : undefined;
    },

    async pause(id, signal) {
      // The timer's signal would undo a pause, and so would the end of a commit.
      await Promise.all([startingTimers.of(id), commits.of(id)]);
      await containers.setPaused(id, true, signal);
    },
    async resume(id, signal) {
      await containers.setPaused(id, false, signal);
      await tellFirstProcess(containers, id, signal);
    },
    extend: (id, request, signal) => extendSandbox(containers, id, request, signal),

    async snapshot(id, signal) {
      const take = (): Promise<string> => takeSnapshot(containers, id, context, signal);
      const snapshotId = await commits.track(id, Promise.all([startingTimers.of(id), commits.of(id)]).then(take));
      // The commit's pause has ended, and another process may have extended it meanwhile.
      await tellFirstProcess(containers, id, signal).catch((error: unknown) => warn("snapshot", id, messageOf(error)));
      return snapshotId;
    },
    listSnapshots: (signal) => listSnapshots(engine, context.scope, signal),
    deleteSnapshot: (snapshotId, signal) => deleteSnapshot(engine, snapshotId, signal),

    async close() {
      await Promise.all([tidied, startingTimers.all()]);
      await engine.close();
    },
  };
}
