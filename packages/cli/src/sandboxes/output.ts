import type { CommandEnd, OutputChunk } from "@sandport/core";
import type { Terminal } from "../terminal/terminal.ts";

/** Passes one command's output on, and says where some of it is missing. */
export class OutputRelay {
  readonly #terminal: Terminal;
  /** The streams that may have a gap. */
  readonly #cut = new Set<OutputChunk["type"]>();

  constructor(terminal: Terminal) {
    this.#terminal = terminal;
  }

  get stdoutIsWhole(): boolean {
    return !this.#cut.has("stdout");
  }

  /** Gives the ending, if these events have one. */
  async pass(
    events: AsyncIterable<OutputChunk | CommandEnd> | Iterable<OutputChunk | CommandEnd>,
  ): Promise<CommandEnd | undefined> {
    for await (const event of events) {
      if (event.type === "end") {
        // Some guests know that they dropped output, but not where.
        if (event.truncated && this.#cut.size === 0) this.#sayMissing("stdout", "some of it was no longer kept");
        return event;
      }
      if (event.skippedBytes > 0)
        this.#sayMissing(event.type, `${event.skippedBytes} bytes of ${event.type} were no longer kept`);
      await this.#terminal.relay(event.type, event.data);
    }
    return undefined;
  }

  #sayMissing(type: OutputChunk["type"], what: string): void {
    this.#cut.add(type);
    this.#terminal.warn(`The output is incomplete: ${what}.`);
  }
}
