import { setImmediate as nextTurn } from "node:timers/promises";
import { asSandboxError, type SandboxError } from "../api/sandbox-error.ts";
import type { CommandHost } from "../commands/host.ts";
import { Connection } from "./connection.ts";
import { type Frame, WINDOW_BYTES } from "./frames.ts";
import { Relay } from "./relay.ts";

/** How long a relay is kept for the next connection. Nothing is sent meanwhile. */
const IDLE_MS = 5000;
/** A write of at most this, and one more frame, is one request on a local runtime. */
const BATCH_BYTES = 3.5 * 1024 * 1024;

/**
 * Carries any number of connections over one relay, with at most one write and one read under way. It starts a relay
 * when a connection needs one, so a relay that dies takes only its own connections with it.
 */
export class Tunnel {
  readonly #host: CommandHost;
  readonly #connections = new Map<number, Connection>();
  #outbox: Frame[] = [];
  #relay: Relay | undefined;
  #starting: Promise<Relay> | undefined;
  #stopping: Promise<unknown> | undefined;
  #reading: Relay | undefined;
  #writing = false;
  #idleTimer: NodeJS.Timeout | undefined;
  #lastId = 0;

  constructor(host: CommandHost) {
    this.#host = host;
  }

  connect(port: number, { halfOpen }: { halfOpen: boolean }): Connection {
    const id = ++this.#lastId;
    const connection: Connection = new Connection({
      id,
      port,
      halfOpen,
      windowBytes: WINDOW_BYTES,
      sandboxId: this.#host.sandboxId,
      send: (frame) => this.#send(frame),
      release: (cut) => {
        this.#connections.delete(id);
        this.#outbox = this.#outbox.filter((frame) => frame.id !== id);
        // The answer also ends a read that would otherwise wait, and keep the process alive.
        if (cut && connection.reached) this.#send({ kind: "reset", id, number: 0 });
        this.#stopLaterIfIdle();
      },
    });
    this.#connections.set(id, connection);
    this.#send({ kind: "open", id, number: port });
    return connection;
  }

  /** Shows that the sandbox can carry connections. */
  async start(): Promise<void> {
    await this.#started();
  }

  async stopIfIdle(): Promise<void> {
    await this.#starting?.catch(() => {});
    if (this.#connections.size === 0) {
      this.#outbox = [];
      this.#stopRelay();
    }
    await this.#stopping;
  }

  /** Cuts every connection. */
  fail(error: SandboxError): void {
    for (const connection of this.#connections.values()) connection.fail(error);
    this.#outbox = [];
    this.#stopRelay();
  }

  async #started(): Promise<Relay> {
    if (this.#relay) return this.#relay;
    this.#starting ??= Relay.start(this.#host, (frame) => this.#connections.get(frame.id)?.receive(frame))
      .then((relay) => {
        this.#relay = relay;
        this.#stopLaterIfIdle();
        return relay;
      })
      .finally(() => {
        this.#starting = undefined;
      });
    return this.#starting;
  }

  #stopRelay(): void {
    clearTimeout(this.#idleTimer);
    this.#stopping = Promise.all([this.#stopping, this.#relay?.stop()]).then(() => {});
    this.#relay = undefined;
  }

  #stopLaterIfIdle(): void {
    if (this.#connections.size > 0 || !this.#relay) return;
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => void this.stopIfIdle(), IDLE_MS).unref();
  }

  #send(frame: Frame): void {
    this.#outbox.push(frame);
    if (!this.#writing) void this.#writeAll();
  }

  async #writeAll(): Promise<void> {
    this.#writing = true;
    // Frames that are made together, such as an `open` and its request, travel together.
    for (await nextTurn(); this.#outbox.length > 0; await nextTurn()) {
      await this.#writeBatch().catch((error: unknown) => this.fail(asSandboxError(error)));
    }
    this.#writing = false;
  }

  async #writeBatch(): Promise<void> {
    const fresh = this.#relay === undefined;
    const relay = await this.#started();
    const batch = this.#takeBatch();
    if (batch.length === 0) return;
    const opened = batch.flatMap(({ kind, id }) => (kind === "open" && this.#connections.get(id)) || []);
    for (const connection of opened) connection.reached = true;
    try {
      await relay.write(batch);
      void this.#readAll(relay);
    } catch (cause) {
      const error = asSandboxError(cause);
      if (error.effect === "none") {
        for (const connection of opened) connection.reached = false;
        this.#outbox = [...batch, ...this.#outbox];
      }
      // A relay may have ended unseen while it was idle. That is no reason to fail those that it never heard of.
      const ended = relay !== this.#relay || error.code === "CONFLICT";
      if (!ended || (fresh && opened.some(({ destroyed }) => !destroyed))) throw error;
      this.#lose(relay, error);
      this.#dropOrphanedFrames();
    }
  }

  #takeBatch(): Frame[] {
    let bytes = 0;
    const last = this.#outbox.findIndex(({ data }) => {
      bytes += data?.length ?? 0;
      return bytes >= BATCH_BYTES;
    });
    return this.#outbox.splice(0, last < 0 ? this.#outbox.length : last + 1);
  }

  async #readAll(relay: Relay): Promise<void> {
    if (this.#reading === relay || this.#relay !== relay) return;
    this.#reading = relay;
    try {
      while (this.#relay === relay && (relay.owesAnswer || this.#anyAwaitsRelay())) {
        await relay.read();
        // Those who have had all that they wanted let go first.
        await nextTurn();
      }
    } catch (error) {
      this.#lose(relay, asSandboxError(error));
    }
    if (this.#reading === relay) this.#reading = undefined;
  }

  #anyAwaitsRelay(): boolean {
    return [...this.#connections.values()].some(({ awaitsRelay }) => awaitsRelay);
  }

  #lose(relay: Relay, error: SandboxError): void {
    if (this.#relay !== relay) return;
    this.#stopRelay();
    for (const connection of this.#connections.values()) if (connection.reached) connection.fail(error);
    this.#dropOrphanedFrames();
  }

  #dropOrphanedFrames(): void {
    this.#outbox = this.#outbox.filter(({ id }) => this.#connections.has(id));
  }
}
