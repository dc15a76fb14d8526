import { randomInt } from "node:crypto";
import type { ServerMachine } from "../../bridge/server-machine.ts";

const ULID_DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

export interface SessionSettings {
  readonly codeInterpreterIdentifier: string;
  readonly name: string | undefined;
  readonly sessionTimeoutSeconds: number;
}

export class Session {
  readonly id = Array.from({ length: 26 }, () => ULID_DIGITS[randomInt(ULID_DIGITS.length)]).join("");
  readonly createdAt = new Date();
  readonly settings: SessionSettings;
  /** Undefined once the session has ended. */
  machine: ServerMachine | undefined;
  /** A command counts until it ends, whether or not its caller is still there. */
  callsInFlight = 0;
  readonly #expiry: NodeJS.Timeout;

  constructor(settings: SessionSettings, machine: ServerMachine) {
    this.settings = settings;
    this.machine = machine;
    this.#expiry = setTimeout(() => this.stop(), settings.sessionTimeoutSeconds * 1000).unref();
  }

  describe(): { codeInterpreterIdentifier: string; sessionId: string; createdAt: string } {
    const { codeInterpreterIdentifier } = this.settings;
    return { codeInterpreterIdentifier, sessionId: this.id, createdAt: this.createdAt.toISOString() };
  }

  get status(): "READY" | "TERMINATED" {
    return this.machine ? "READY" : "TERMINATED";
  }

  async stop(): Promise<void> {
    clearTimeout(this.#expiry);
    await this.swapMachine(undefined);
  }

  async swapMachine(next: ServerMachine | undefined): Promise<void> {
    const { machine } = this;
    this.machine = next;
    await machine?.stop();
  }
}
