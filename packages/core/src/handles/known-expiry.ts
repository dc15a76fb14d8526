import type { Connection } from "../lifecycle/connections.ts";

/** The backend's clock may differ a little from this machine's. */
const CLOCK_SLACK_MS = 1000;
/** A backend may take this long to end a sandbox whose time is up. */
const ENDING_MS = 5000;

/** What one handle knows of its sandbox's end. It only ever moves later, and a provider's handles share what they learn. */
export class KnownExpiry {
  /** Whether another process may move it. */
  readonly movable: boolean;
  readonly #connection: Connection;
  readonly #generation: () => string | undefined;
  #endsAt: number;
  #answeredAt = 0;

  constructor(connection: Connection, first: Date, generation: () => string | undefined) {
    this.movable = connection.backend.capabilities.extend;
    this.#connection = connection;
    this.#generation = generation;
    this.#endsAt = first.getTime();
  }

  get date(): Date {
    const { expiries, backend, id } = this.#connection;
    // Where an id is used again, only the generation tells two sandboxes apart.
    const shared = backend.driver.isShared(id) ? [expiries.get(this.#generation()) ?? 0] : expiries.values();
    return new Date(Math.max(this.#endsAt, ...shared));
  }

  learn(expiresAt: Date | undefined): void {
    if (!this.movable || !expiresAt) return;
    this.#endsAt = Math.max(this.date.getTime(), expiresAt.getTime());
    this.#connection.expiries.set(this.#generation(), this.#endsAt);
  }

  noteAnswer(): void {
    this.#answeredAt = Date.now();
  }

  /** It has passed, and the sandbox was not seen to outlive it, which would mean that it had been moved. */
  get explainsEnd(): boolean {
    const endsAt = this.date.getTime();
    const outlived = this.movable && this.#answeredAt > endsAt + ENDING_MS;
    return Date.now() >= endsAt - CLOCK_SLACK_MS && !outlived;
  }
}
