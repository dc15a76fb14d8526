import { type Capability, SandboxError } from "@sandport/core";
import type { Driver, DriverContext, SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import { amend, goneError, invalidInput, messageOf, unsupported } from "@sandport/core/internal";
import * as z from "zod/mini";
import { DEFAULT_IMAGE, inImageWorkdir, parseReference } from "../images/image.ts";
import { isOverdue, labelledRecord, labelsFor } from "../images/labels.ts";
import { onLoopback } from "../loopback.ts";
import { containerConfig } from "./container-config.ts";
import { Containers, type DockerRuntime, recordOf, shortId } from "./containers.ts";
import { dockerChannel } from "./docker-channel.ts";
import type { EngineAddress } from "./engine/address.ts";
import { Engine } from "./engine/engine.ts";
import { refused } from "./engine/errors.ts";
import { checkEngineFits } from "./engine-fit.ts";
import { imageCommand, inspectImage } from "./images/inspect.ts";
import { pullImage } from "./images/pull.ts";
import { commitSnapshot, deleteSnapshot, snapshotImage, snapshotNotFound } from "./images/snapshots.ts";
import { startEngineTimer } from "./lifetime.ts";
import { removeSandbox } from "./removal.ts";

export interface DockerSettings {
  readonly runtime: DockerRuntime;
  /** For a create that names none. */
  readonly image?: string | undefined;
  /** Gives the same engine every time. */
  address(): Promise<EngineAddress>;
}

const CAPABILITIES: Capability[] = ["image", "resources", "egress", "ports", "mounts", "pause", "list"];

export function dockerDriver(settings: DockerSettings, context: DriverContext): Driver {
  const { runtime } = settings;
  const engine = new Engine(settings.address);
  const containers = new Containers(engine, runtime);
  const startingTimers = new Map<string, Promise<unknown>>();
  const commits = new Map<string, Promise<unknown>>();
  let tidied: Promise<unknown> | undefined;

  const imageOf = (spec: SandboxSpec): string =>
    spec.snapshotId ? snapshotImage(spec.snapshotId) : (spec.image ?? settings.image ?? DEFAULT_IMAGE);
  const warn = (operation: string, sandboxId: string, message: string): void =>
    context.emit({ type: "warning", operation, sandboxId, message });

  /** No timer runs in a container that was never started, so whoever meets one past its time removes it. */
  async function unlessOverdue(record: SandboxRecord, signal: AbortSignal): Promise<SandboxRecord | undefined> {
    if (!isOverdue(record)) return record;
    await removeSandbox(containers, record.id, signal);
    return undefined;
  }

  async function list(filters: Record<string, string[]>, signal: AbortSignal): Promise<SandboxRecord[]> {
    const records = await containers.list(filters, signal);
    const kept = await Promise.all(records.map((record) => unlessOverdue(record, signal)));
    return kept.filter((record) => record !== undefined);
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

    check(spec) {
      parseReference(imageOf(spec));
      if (spec.ports.length > 0 && spec.egress !== "allow") {
        throw unsupported('Docker publishes no ports for a container with no network. Add egress: "allow".');
      }
      if (spec.memoryMb !== undefined && spec.memoryMb < 6) throw invalidInput("options.memoryMb must be at least 6.");
      if (spec.cpus !== undefined && spec.cpus < 0.01) throw invalidInput("options.cpus must be at least 0.01.");
    },

    async prepare(spec, signal) {
      const image = imageOf(spec);
      const [present] = await Promise.all([
        context.read("image", (signal) => inspectImage(engine, image, signal), signal),
        context.read("info", (signal) => checkEngineFits(engine, runtime, spec, signal), signal),
      ]);
      tidied ??= list({ status: ["created"] }, AbortSignal.timeout(context.budgets().requestMs)).catch(() => {});
      if (present) return;
      if (spec.snapshotId) throw snapshotNotFound();
      await pullImage(engine, image, context.emit, signal);
    },

    async create(spec, signal) {
      const image = imageOf(spec);
      const stored = labelsFor(spec, runtime, image);
      const reply = await engine.call(
        {
          operation: "create",
          method: "POST",
          path: "/containers/create",
          query: { name: `sandport-${runtime}-${spec.nameKey ?? spec.token}` },
          body: containerConfig(spec, runtime, image, stored),
          // Only a relay that sent this very request twice can have taken a token's name.
          accept: spec.nameKey ? [] : [409],
        },
        signal,
      );
      if (reply.status === 409) throw amend(refused({ operation: "create", ...reply }), { effect: "unknown" });
      const id = shortId(reply.json(z.object({ Id: z.hex().check(z.length(64)) })).Id);
      return labelledRecord(id, "starting", stored);
    },

    async boot(id, signal) {
      const record = recordOf(await containers.require(id, signal));
      const { status, words } = await engine.call(
        { operation: "start", method: "POST", path: `/containers/${id}/start`, accept: [304, 400, 404, 500] },
        signal,
      );
      if (status === 404) throw goneError(id);
      if (status >= 400) throw await startFailed(containers, record, { status, words }, signal);
      // Off the path to the first command.
      const timer = context.read("expire", (signal) => startEngineTimer(engine, record, signal));
      const failed = (error: unknown): void =>
        warn("expire", id, `While it is paused, this sandbox may outlast its lifetime: ${messageOf(error)}`);
      void during(startingTimers, id, timer.catch(failed));
    },

    async get(id, signal) {
      const container = await containers.inspect(id, signal);
      const record = container && (await unlessOverdue(recordOf(container), signal));
      return record?.state === "paused" && commits.has(id) ? { ...record, state: "running" } : record;
    },
    find: ({ nameKey }, signal) => list(nameKey ? { name: [nameKey] } : {}, signal),
    delete: (id, signal) => removeSandbox(containers, id, signal),
    channel: (id) => dockerChannel(containers, id, () => commits.get(id)),

    async entrypoint(id, signal) {
      const { Image, Config } = await containers.require(id, signal);
      return inImageWorkdir(await imageCommand(engine, Image, signal), Config.WorkingDir);
    },

    async port(id, guestPort, signal) {
      const [binding] = (await containers.require(id, signal)).NetworkSettings.Ports?.[`${guestPort}/tcp`] ?? [];
      const port = Number(binding?.HostPort);
      return port ? onLoopback(port) : undefined;
    },

    async pause(id, signal) {
      // The timer's signal would undo a pause, and so would the end of a commit.
      await Promise.all([startingTimers.get(id), commits.get(id)]);
      await containers.setPaused(id, true, signal);
    },
    resume: (id, signal) => containers.setPaused(id, false, signal),

    async snapshot(id, signal) {
      const container = await containers.require(id, signal);
      for (const { Type, Destination } of container.Mounts ?? []) {
        if (Type === "volume") warn("snapshot", id, `The snapshot leaves out ${Destination}, a VOLUME of the image.`);
      }
      const turn = Promise.all([startingTimers.get(id), commits.get(id)]);
      return during(
        commits,
        id,
        turn.then(() => commitSnapshot(engine, container, signal)),
      );
    },
    deleteSnapshot: (snapshotId, signal) => deleteSnapshot(engine, snapshotId, signal),

    async close() {
      await Promise.all([tidied, ...startingTimers.values()]);
      await engine.close();
    },
  };
}

/** Keeps `work` under `id` until it has settled, as a promise that never fails. */
function during<T>(pending: Map<string, Promise<unknown>>, id: string, work: Promise<T>): Promise<T> {
  const forget = (): unknown => pending.get(id) === settled && pending.delete(id);
  const settled: Promise<unknown> = work.then(forget, forget);
  pending.set(id, settled);
  return work;
}

async function startFailed(
  containers: Containers,
  { id, image }: SandboxRecord,
  refusal: { status: number; words: string },
  signal: AbortSignal,
): Promise<SandboxError> {
  const error = refused({ operation: "start", ...refusal });
  if (refusal.words.includes("/bin/sh")) {
    const remedy = "Use an image that has one, such as its -slim, -alpine or :debug variant.";
    const message = `The image ${image} has no /bin/sh that runs, and sandport needs a shell. ${remedy}`;
    return new SandboxError("UNSUPPORTED", message, { effect: "none", cause: error.cause });
  }
  // The engine removes a container that it could not start. Trying again would hide why.
  const left = await containers.inspect(id, signal);
  if (left && recordOf(left).state !== "terminated") return error;
  return new SandboxError(error.code, error.message, { effect: "none", cause: error.cause });
}
