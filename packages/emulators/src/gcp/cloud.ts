import { randomInt } from "node:crypto";
import { supports } from "@sandport/core";
import type { Machines } from "../bridge/machines.ts";
import type { ServerMachine } from "../bridge/server-machine.ts";
import { notFound } from "./api/api-error.ts";
import type { GcpSwitches } from "./switches.ts";

/** What a `GET` shows of a resource. */
export interface Resource {
  readonly name: string;
  readonly createTime: Date;
  readonly displayName?: string | undefined;
  state?: string | undefined;
}

export interface Template extends Resource {
  readonly customContainerEnvironment?: { ports?: { port: number }[] | undefined } | undefined;
}

export interface Sandbox {
  readonly resource: Resource & { readonly expireTime: Date; readonly sandboxEnvironmentTemplate: string };
  readonly template: Template;
  /** Undefined until its create has finished, and it is not listed before that. */
  machine: ServerMachine | undefined;
  refusalsLeft: number;
  /** For a restore: the name of the sandbox that its snapshot was taken of. */
  readonly source: string | undefined;
}

export interface Snapshot {
  readonly resource: Resource & { readonly expireTime: Date; readonly sourceSandboxEnvironment: string };
  readonly template: Template;
  readonly backingSnapshot: string;
}

export interface Operation {
  readonly name: string;
  done?: boolean;
  response?: object;
  error?: { code: number; message: string };
}

/** An operation's failure, by its gRPC number. */
export class OperationError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** Too long for a JavaScript number, as Google's are. */
export const newName = (parent: string, collection: string): string =>
  `${parent}/${collection}/${randomInt(1e9, 9e9)}${randomInt(1e8, 1e9)}`;

/** The id by which sandport knows a sandbox. */
export function sandportId(name: string): string {
  const parts = name.split("/");
  return [3, 1, 5, 7].map((index) => parts[index]).join("_");
}

export function existing<T>(resources: ReadonlyMap<string, T>, name: string): T {
  const resource = resources.get(name);
  if (!resource) throw notFound(name);
  return resource;
}

/** All of the service's state. Every map is keyed by the full resource name. */
export class Cloud {
  readonly switches: GcpSwitches;
  readonly machines: Machines;
  readonly engines = new Map<string, Resource>();
  readonly templates = new Map<string, Template>();
  /** Templates that are gone, as the list still shows them. */
  readonly staleTemplates = new Map<string, Template>();
  readonly sandboxes = new Map<string, Sandbox>();
  readonly expired = new Set<string>();
  readonly snapshots = new Map<string, Snapshot>();
  readonly operations = new Map<string, Operation>();
  readonly #backingSnapshots = new Set<Promise<string>>();
  readonly #timers = new Set<NodeJS.Timeout>();

  constructor(switches: GcpSwitches, machines: Machines) {
    this.switches = switches;
    this.machines = machines;
  }

  /** Starts a long-running operation on a resource of `type`, and gives its first state. */
  operate(resourceName: string, type: string, work: () => Promise<{ name: string } | undefined>): Operation {
    const underEngine = type === "ReasoningEngine" || this.switches.operationsUnder === "engine";
    const parent = resourceName
      .split("/")
      .slice(0, underEngine ? 6 : 4)
      .join("/");
    const operation: Operation = { name: newName(parent, "operations") };
    this.operations.set(operation.name, operation);
    work().then(
      (resource) => {
        const shown = { whole: resource, name: { name: resource?.name }, empty: {} }[this.switches.operationResponse];
        const typeName = resource ? `google.cloud.aiplatform.v1.${type}` : "google.protobuf.Empty";
        Object.assign(operation, { done: true, response: { "@type": `type.googleapis.com/${typeName}`, ...shown } });
      },
      (error: Error) => {
        const code = error instanceof OperationError ? error.code : 13;
        Object.assign(operation, { done: true, error: { code, message: error.message } });
      },
    );
    return operation;
  }

  /** Starts the operation of a delete. One that fails removes nothing. */
  operateDelete(resourceName: string, type: string, remove: () => unknown): Operation {
    const { deleteFailsWith } = this.switches;
    return this.operate(resourceName, type, async () => {
      if (deleteFailsWith) throw new OperationError(deleteFailsWith, "The resource could not be deleted.");
      await remove();
      return undefined;
    });
  }

  /** Never resolves if the emulator closes first. */
  after(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => resolve(void this.#timers.delete(timer)), Math.min(ms, 2 ** 31 - 1));
      this.#timers.add(timer.unref());
    });
  }

  takeBackingSnapshot(machine: ServerMachine): Promise<string> {
    const taking = machine.sandbox.snapshot();
    this.#backingSnapshots.add(taking);
    return taking;
  }

  async deleteBackingSnapshot(snapshot: string): Promise<undefined> {
    const { backing } = this.machines;
    if (supports(backing, "snapshots")) await backing.deleteSnapshot(snapshot);
  }

  async close(): Promise<void> {
    for (const timer of this.#timers) clearTimeout(timer);
    this.sandboxes.clear();
    await Promise.allSettled([...this.#backingSnapshots].map(async (taken) => this.deleteBackingSnapshot(await taken)));
    await this.machines.close();
  }
}
