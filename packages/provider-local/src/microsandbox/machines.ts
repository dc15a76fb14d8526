import type { SandboxState } from "@sandport/core";
import type { SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import { goneError } from "@sandport/core/internal";
import type { SandboxStatus } from "microsandbox";
import * as z from "zod/mini";
import { isOverdue, type Labels, labelledRecord, labelMap, labels } from "../images/labels.ts";
import { parseJson } from "../parse-json.ts";
import { translate, unless } from "./errors.ts";
import type { Handle, Sdk } from "./sdk.ts";

export const ID_LABEL = "sandport.v1.id";
/** JSON: the host's port for each of the guest's. */
export const HOST_PORTS_LABEL = "sandport.v1.host-ports";

export interface Machine {
  readonly handle: Handle;
  readonly labels: Labels;
  readonly record: SandboxRecord;
}

/** A snapshot stops a machine. One that stays stopped for longer than this is not coming back. */
const RESTART_MS = 5 * 60_000;

const states: Record<SandboxStatus, SandboxState> = {
  created: "starting",
  starting: "starting",
  running: "running",
  paused: "paused",
  draining: "starting",
  stopped: "terminated",
  crashed: "terminated",
};

/** The machine's name is the id's first part, so that it is taken atomically, while no two sandboxes share an id. */
export function idFor({ nameKey, token }: SandboxSpec): string {
  return nameKey ? `${nameKey}-${token}` : token;
}

export function machineName(id: string): string {
  return `sandport-${id.split("-")[0]}`;
}

/** The microVMs that sandport made. The package only stops one whose time is up, so whoever meets it removes it. */
export class Machines {
  readonly #load: () => Promise<Sdk>;

  constructor(load: () => Promise<Sdk>) {
    this.#load = load;
  }

  async use<T>(work: (sdk: Sdk) => Promise<T>): Promise<T> {
    try {
      return await work(await this.#load());
    } catch (error) {
      throw translate(error);
    }
  }

  async get(id: string): Promise<Machine | undefined> {
    const handle = await this.use((sdk) => sdk.Sandbox.get(machineName(id))).catch(unless("SANDBOX_GONE"));
    const machine = handle && describe(handle);
    return machine?.record.id === id ? unlessOverdue(machine) : undefined;
  }

  async require(id: string): Promise<Machine> {
    const machine = await this.get(id);
    if (!machine || machine.record.state === "terminated") throw goneError(id);
    return machine;
  }

  async list(): Promise<SandboxRecord[]> {
    const handles: Handle[] = [];
    let cursor: string | undefined;
    do {
      const page = await this.use((sdk) =>
        sdk.Sandbox.listWith((list) => {
          list.label(labels.runtime, "microsandbox").limit(100);
          return cursor ? list.cursor(cursor) : list;
        }),
      );
      handles.push(...page.sandboxes);
      cursor = page.nextCursor;
    } while (cursor);
    const machines = await Promise.all(handles.flatMap((handle) => describe(handle) ?? []).map(unlessOverdue));
    return machines.flatMap((machine) => machine?.record ?? []);
  }

  async remove(id: string): Promise<void> {
    const machine = await this.get(id);
    if (machine) await destroy(machine);
  }
}

function describe(handle: Handle): Machine | undefined {
  const stored = parseJson(z.object({ labels: labelMap }), handle.configJson)?.labels;
  const id = stored?.[ID_LABEL];
  if (!stored || !id) return undefined;
  const restarting = handle.status === "stopped" && Date.now() - (handle.updatedAt?.getTime() ?? 0) < RESTART_MS;
  const state = restarting ? "starting" : (states[handle.status] ?? "unknown");
  return { handle, labels: stored, record: labelledRecord(id, state, stored) };
}

async function unlessOverdue(machine: Machine): Promise<Machine | undefined> {
  return isOverdue(machine.record) ? destroy(machine) : machine;
}

async function destroy({ handle }: Machine): Promise<undefined> {
  await handle.destroy({ force: true }).catch(unless("SANDBOX_GONE"));
}
