import { randomBytes } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ProviderEvent, ProviderOptions } from "@sandport/core";
import type { ChannelLimits, Driver } from "@sandport/core/driver";
import { Wire } from "../faults/wire.ts";
import type { AnyProvider, AnySandbox, Backend } from "./backend.ts";
import { type Child, type ChildTask, startChild } from "./child.ts";
import type { Column } from "./column.ts";
import { withTuning } from "./tuned.ts";

/** What one case works with. Whatever it makes through this is cleaned up after it. */
export class Trial<B extends Backend = Backend> {
  /** The requests of this case, and of no other. */
  readonly wire = new Wire();
  readonly events: ProviderEvent[] = [];
  /** For the report: where the case could check less than it would like. */
  readonly notes: string[] = [];
  readonly #column: Column<B>;
  readonly #cleanups: (() => unknown)[] = [];
  readonly #borrowed: AnySandbox[] = [];
  readonly #created: string[] = [];

  constructor(column: Column<B>) {
    this.#column = column;
  }

  get backend(): B {
    return this.#column.backend;
  }

  /** The driver with no core above it and no faults before it. */
  get driver(): Driver {
    return this.#column.shared.driver;
  }

  /** The ids of the sandboxes that the backend made for this case's providers, whatever the caller was told. */
  get created(): readonly string[] {
    return this.#created;
  }

  /**
   * A used sandbox that is this case's alone while it runs. It must be left working, and its files are not cleared:
   * take their names from `unique`. Options cost a provider of its own.
   */
  async box(options?: ProviderOptions): Promise<AnySandbox> {
    const box = await this.#column.lend(this);
    this.#borrowed.push(box);
    return options ? this.provider(options).connect(box.ref) : box;
  }

  /** A new provider on this case's wire, in the column's scope. */
  provider(options: ProviderOptions = {}, limits?: Partial<ChannelLimits>): AnyProvider {
    const { provider } = this.#column.tap(
      { onEvent: (event) => this.events.push(event), ...options },
      { carry: (call) => this.wire.carry(call), onCreated: (id) => this.#created.push(id), limits },
    );
    this.defer(() => provider.close());
    return provider;
  }

  child<Input, Output>(input: Input, task: ChildTask<Input, Output>, options: ProviderOptions = {}): Child<Output> {
    const recipe = this.backend.child;
    const all = withTuning({ scope: this.#column.scope, ...options }, recipe.options ?? {});
    const child = startChild(recipe, all, task, input);
    this.defer(() => child.kill());
    return child;
  }

  /** Takes on a sandbox that another process made. */
  adopt(id: string): void {
    this.#column.onMade?.({ kind: "sandbox", value: id });
    this.#created.push(id);
  }

  async snapshot(box: AnySandbox): Promise<string> {
    const snapshot = await box.snapshot();
    this.defer(() => this.#column.shared.provider.deleteSnapshot(snapshot).catch(() => {}));
    return snapshot;
  }

  /** Whether the backend itself still has the sandbox. */
  exists(id: string): Promise<boolean> {
    return this.#column.exists(id);
  }

  /** A word that is safe in a shell and in a path, and that nothing else uses. */
  unique(stem = "x"): string {
    return `${stem}-${randomBytes(5).toString("hex")}`;
  }

  async hostFolder(): Promise<string> {
    const folder = await mkdtemp(join(tmpdir(), "sandport-conformance-"));
    this.defer(() => rm(folder, { recursive: true, force: true }));
    return folder;
  }

  /** Only for a case that runs `alone`, or a name from `unique`. */
  setEnv(name: string, value: string | undefined): void {
    const assign = (to: string | undefined): unknown =>
      to === undefined ? Reflect.deleteProperty(process.env, name) : Reflect.set(process.env, name, to);
    const before = process.env[name];
    this.defer(() => assign(before));
    assign(value);
  }

  /** Cleanups run last first, after the case's sandboxes have been terminated. */
  defer(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  async finish(passed: boolean): Promise<void> {
    this.wire.mend();
    for (const box of this.#borrowed) this.#column.takeBack(box, passed);
    try {
      await Promise.all(this.#created.map((id) => this.#column.shared.provider.terminate(id)));
    } finally {
      for (const cleanup of this.#cleanups.reverse()) await cleanup();
    }
  }
}
