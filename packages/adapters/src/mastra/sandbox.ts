import { randomUUID } from "node:crypto";
import {
  MastraSandbox,
  type ProviderStatus,
  type SandboxInfo,
  type SandboxNetworking,
  SandboxNotReadyError,
} from "@mastra/core/workspace";
import { type Sandbox, SandboxError } from "@sandport/core";
import { describeSandbox } from "../model/description.ts";
import { KeepAlive } from "../sandbox/keep-alive.ts";
import { Ports } from "../sandbox/ports.ts";
import { Processes } from "./processes.ts";

export type Acquire = () => Promise<{ sandbox: Sandbox; created: boolean; keepAliveMs: number }>;

interface Settings {
  timeoutMs: number;
  forwardPorts: boolean;
}

interface Live {
  sandbox: Sandbox;
  keepAlive: KeepAlive;
  ports: Ports;
}

export class SandportSandbox extends MastraSandbox {
  readonly id: string = `sandport-${randomUUID()}`;
  override readonly name = "SandportSandbox";
  readonly provider = "sandport";
  status: ProviderStatus = "pending";
  override readonly networking: SandboxNetworking = { getPortUrl: (port) => this.#portUrl(port) };
  readonly #acquire: Acquire;
  readonly #processes: Processes;
  readonly #settings: Settings;
  readonly #createdAt = new Date();
  #live: Live | undefined;

  constructor(acquire: Acquire, settings: Settings) {
    const processes = new Processes();
    super({ name: "SandportSandbox", processes });
    this.#acquire = acquire;
    this.#processes = processes;
    this.#settings = settings;
    this.defaultCommandTimeout = settings.timeoutMs;
  }

  /** Every call of Mastra's passes through here, even one that it answers from what it holds. */
  override async ensureRunning(): Promise<void> {
    await super.ensureRunning();
    this.#live?.keepAlive.touch();
  }

  /** Calls with the sandbox, which is made if there is none yet. */
  async use<T>(call: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    return this.keptAliveDuring(call((await this.#running()).sandbox));
  }

  keptAliveDuring<T>(call: Promise<T>): Promise<T> {
    return this.#live?.keepAlive.during(call) ?? call;
  }

  override async start(): Promise<{ outcome: "created" | "connected" }> {
    if (this.#live) return { outcome: "connected" };
    const { sandbox, created, keepAliveMs } = await this.#acquire();
    this.#live = { sandbox, keepAlive: new KeepAlive(sandbox, keepAliveMs), ports: new Ports(sandbox) };
    this.setWorkingDirectory(sandbox.workdir);
    return { outcome: created ? "created" : "connected" };
  }

  /** Ends the workspace's processes and keeps its files. */
  override stop(): Promise<void> {
    return this.#processes.killAll();
  }

  override async destroy(): Promise<void> {
    await Promise.all([this.#live?.sandbox.terminate(), this.#live?.ports.close()]);
    this.#processes.sandboxEnded();
    this.#live = undefined;
  }

  override getInstructions(): string {
    return describeSandbox(this.#settings.timeoutMs, this.#live?.sandbox);
  }

  override getInfo(): SandboxInfo {
    const { id, name, provider, status } = this;
    const sandbox = this.#live?.sandbox;
    const live = sandbox && { timeoutAt: sandbox.expiresAt, metadata: { sandboxId: sandbox.id, ref: sandbox.ref } };
    return { id, name, provider, status, createdAt: this.#createdAt, ...live };
  }

  async #running(): Promise<Live> {
    await this.ensureRunning();
    if (!this.#live) throw new SandboxNotReadyError(this.id);
    return this.#live;
  }

  async #portUrl(port: number): Promise<string | null> {
    const { ports } = await this.#running();
    try {
      const address = await (this.#settings.forwardPorts ? ports.addressOf(port) : ports.declared(port));
      return address?.url ?? null;
    } catch (error) {
      if (SandboxError.is(error, "UNSUPPORTED") || SandboxError.is(error, "INVALID_INPUT")) return null;
      throw error;
    }
  }
}
