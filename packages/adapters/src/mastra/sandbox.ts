import { randomUUID } from "node:crypto";
import {
  MastraSandbox,
  type ProviderStatus,
  type SandboxInfo,
  type SandboxNetworking,
  SandboxNotReadyError,
} from "@mastra/core/workspace";
import { type Sandbox, SandboxError, supports } from "@sandport/core";
import { describeSandbox } from "../model/description.ts";
import { Processes } from "./processes.ts";

type Acquire = () => Promise<{ sandbox: Sandbox; created: boolean }>;

export class SandportSandbox extends MastraSandbox {
  readonly id: string = `sandport-${randomUUID()}`;
  override readonly name = "SandportSandbox";
  readonly provider = "sandport";
  status: ProviderStatus = "pending";
  override readonly networking: SandboxNetworking = { getPortUrl: (port) => this.#portUrl(port) };
  readonly #acquire: Acquire;
  readonly #processes: Processes;
  readonly #timeoutMs: number;
  readonly #createdAt = new Date();
  #sandbox: Sandbox | undefined;

  constructor(acquire: Acquire, timeoutMs: number) {
    const processes = new Processes();
    super({ name: "SandportSandbox", processes });
    this.#acquire = acquire;
    this.#processes = processes;
    this.#timeoutMs = timeoutMs;
    this.defaultCommandTimeout = timeoutMs;
  }

  /** The sandbox, which is made if there is none yet. */
  async running(): Promise<Sandbox> {
    await this.ensureRunning();
    if (!this.#sandbox) throw new SandboxNotReadyError(this.id);
    return this.#sandbox;
  }

  override async start(): Promise<{ outcome: "created" | "connected" }> {
    if (this.#sandbox) return { outcome: "connected" };
    const { sandbox, created } = await this.#acquire();
    this.#sandbox = sandbox;
    this.setWorkingDirectory(sandbox.workdir);
    return { outcome: created ? "created" : "connected" };
  }

  /** Ends the workspace's processes and keeps its files. */
  override stop(): Promise<void> {
    return this.#processes.killAll();
  }

  override async destroy(): Promise<void> {
    await this.#sandbox?.terminate();
    this.#processes.sandboxEnded();
    this.#sandbox = undefined;
  }

  override getInstructions(): string {
    return describeSandbox(this.#timeoutMs, this.#sandbox);
  }

  override getInfo(): SandboxInfo {
    const { id, name, provider, status } = this;
    const sandbox = this.#sandbox;
    const live = sandbox && { timeoutAt: sandbox.expiresAt, metadata: { sandboxId: sandbox.id, ref: sandbox.ref } };
    return { id, name, provider, status, createdAt: this.#createdAt, ...live };
  }

  async #portUrl(port: number): Promise<string | null> {
    const sandbox = await this.running();
    if (!supports(sandbox, "ports")) return null;
    try {
      return (await sandbox.port(port)).url;
    } catch (error) {
      // A port that was not declared at create.
      if (SandboxError.is(error, "INVALID_INPUT") || SandboxError.is(error, "NOT_FOUND")) return null;
      throw error;
    }
  }
}
