import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { SandboxState } from "@sandport/core";
import type { ExtendRequest, SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import { goneError } from "@sandport/core/internal";
import type { SandboxStatus } from "microsandbox";
import * as z from "zod/mini";
import { extendedTo, isOverdue, type Labels, labelledRecord, labelMap, labels, termOf } from "../images/labels.ts";
import { addDeadline, latestDeadline } from "../lifetime/deadline-folder.ts";
import { moveDeadline } from "../lifetime/extension.ts";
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

/** The microVMs that sandport made. Whoever meets one whose time is up removes it. */
export class Machines {
  readonly #load: () => Promise<Sdk>;
  readonly #store: string;

  constructor(load: () => Promise<Sdk>, store: string) {
    this.#load = load;
    this.#store = store;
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
    return machine?.record.id === id ? this.#unlessOverdue(machine) : undefined;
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
    const machines = await Promise.all(
      handles.flatMap((handle) => describe(handle) ?? []).map((machine) => this.#unlessOverdue(machine)),
    );
    return machines.flatMap((machine) => machine?.record ?? []);
  }

  async remove(id: string): Promise<void> {
    const machine = await this.get(id);
    await this.#destroy(id, machine?.handle);
  }

  async extend({ record, labels: stored, handle }: Machine, request: ExtendRequest): Promise<Date> {
    const folder = this.#deadlinesOf(record.id);
    const expiresAt = await moveDeadline(termOf(record, stored), request, (deadline) => {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      addDeadline(folder, deadline);
    });
    if (expiresAt) return expiresAt;
    await this.#destroy(record.id, handle);
    throw goneError(record.id);
  }

  /** In the package's store, so that every client that sees the machine sees them. */
  #deadlinesOf(id: string): string {
    return join(this.#store, "sandport-deadlines", encodeURIComponent(id).replaceAll(".", "%2E"));
  }

  async #unlessOverdue(machine: Machine): Promise<Machine | undefined> {
    const askedAt = Date.now();
    const record = extendedTo(machine.record, latestDeadline(this.#deadlinesOf(machine.record.id), 0));
    return isOverdue(record, askedAt) ? this.#destroy(record.id, machine.handle) : { ...machine, record };
  }

  async #destroy(id: string, handle: Handle | undefined): Promise<undefined> {
    await handle?.destroy({ force: true }).catch(unless("SANDBOX_GONE"));
    rmSync(this.#deadlinesOf(id), { recursive: true, force: true });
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
