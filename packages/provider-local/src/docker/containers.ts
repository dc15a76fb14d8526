import type { SandboxState } from "@sandport/core";
import type { SandboxRecord } from "@sandport/core/driver";
import { goneError, unsupported } from "@sandport/core/internal";
import * as z from "zod/mini";
import { type Labels, labelledRecord, labelMap, labels } from "../images/labels.ts";
import type { Engine } from "./engine/engine.ts";
import { cannotPause } from "./engine/errors.ts";
import { startFailure } from "./start-failure.ts";

export type DockerRuntime = "docker" | "gvisor";

const limit = z.nullish(z.number());
const text = z.nullish(z.string());
const container = z.object({
  Id: z.string(),
  Image: z.string(),
  State: z.object({ Status: z.optional(z.string()), Error: text }),
  Config: z.object({ Labels: labelMap, WorkingDir: text, User: text }),
  HostConfig: z.object({
    Runtime: text,
    NetworkMode: text,
    Memory: limit,
    NanoCpus: limit,
    CpuQuota: limit,
    PidsLimit: limit,
  }),
  Mounts: z.nullish(z.array(z.object({ Type: z.string(), Destination: z.string() }))),
  NetworkSettings: z.object({
    Ports: z.nullish(z.record(z.string(), z.nullish(z.array(z.object({ HostPort: z.string() }))))),
  }),
});
export type Container = z.infer<typeof container>;

const listing = z.array(z.object({ Id: z.string(), State: z.optional(z.string()), Labels: labelMap }));

const states = new Map<string | undefined, SandboxState>([
  ["created", "starting"],
  ["configured", "starting"],
  ["initialized", "starting"],
  ["restarting", "starting"],
  ["running", "running"],
  ["paused", "paused"],
  ["stopping", "terminated"],
  ["stopped", "terminated"],
  ["exited", "terminated"],
  ["removing", "terminated"],
  ["dead", "terminated"],
]);

/** A sandbox's id is its container's, as `docker ps` shows it. */
export function shortId(containerId: string): string {
  return containerId.slice(0, 12);
}

/** The containers that sandport made with one runtime. No other is ever seen through it. */
export class Containers {
  readonly engine: Engine;
  readonly runtime: DockerRuntime;

  constructor(engine: Engine, runtime: DockerRuntime) {
    this.engine = engine;
    this.runtime = runtime;
  }

  async inspect(id: string, signal: AbortSignal): Promise<Container | undefined> {
    // The engine would also take a name, or any prefix of an id.
    if (!/^[0-9a-f]{12}$/.test(id)) return undefined;
    const path = `/containers/${id}/json`;
    const reply = await this.engine.call({ operation: "get", method: "GET", path, accept: [404] }, signal);
    const found = reply.status === 404 ? undefined : reply.json(container);
    return found?.Config.Labels?.[labels.runtime] === this.runtime && shortId(found.Id) === id ? found : undefined;
  }

  async require(id: string, signal: AbortSignal): Promise<Container> {
    const found = await this.inspect(id, signal);
    if (!found || recordOf(found).state === "terminated") throw goneError(id);
    return found;
  }

  async list(filters: Record<string, string[]>, signal: AbortSignal): Promise<SandboxRecord[]> {
    const query = { all: "1", filters: JSON.stringify({ ...filters, label: [`${labels.runtime}=${this.runtime}`] }) };
    const reply = await this.engine.call({ operation: "list", method: "GET", path: "/containers/json", query }, signal);
    return reply.json(listing).map(({ Id, State, Labels }) => record(Id, State, Labels));
  }

  /** Done too when the container was already in the state asked for. */
  async setPaused(id: string, paused: boolean, signal: AbortSignal): Promise<void> {
    const reached = async (): Promise<boolean> =>
      recordOf(await this.require(id, signal)).state === (paused ? "paused" : "running");
    if (await reached()) return;
    const [operation, verb] = paused ? ["pause", "pause"] : ["resume", "unpause"];
    try {
      await this.engine.call({ operation, method: "POST", path: `/containers/${id}/${verb}` }, signal);
    } catch (error) {
      if (cannotPause(error)) {
        throw unsupported("This engine cannot pause a container. A rootless one needs a machine with cgroup v2.");
      }
      if (!(await reached())) throw error;
    }
  }
}

export function recordOf({ Id, State, Config }: Container): SandboxRecord {
  const found = record(Id, State.Status, Config.Labels);
  const isDown = found.state === "starting" || found.state === "terminated";
  return isDown && State.Error ? { ...found, failure: startFailure(found.image, State.Error) } : found;
}

function record(containerId: string, status: string | undefined, stored: Labels | null | undefined): SandboxRecord {
  return labelledRecord(shortId(containerId), states.get(status) ?? "unknown", stored ?? {});
}
