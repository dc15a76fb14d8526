import { constants } from "node:os";
import { SandboxError } from "@sandport/core";

/** npx passes on a Ctrl-C that the terminal has already delivered, so one key press can arrive twice. */
const ECHO_MS = 1000;

/** Turns Ctrl-C, a kill and a closed pipe into one signal, so that a command cleans up before it exits. */
export class Interruption {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  /** What a shell reports for a process that the signal killed. */
  exitCode: number | undefined;
  #firstAt = 0;

  constructor() {
    for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
      process.on(name, () => {
        const insisting = name === "SIGINT" && this.signal.aborted && Date.now() - this.#firstAt > ECHO_MS;
        if (insisting) process.exit(this.exitCode);
        this.#interrupt(128 + constants.signals[name]);
      });
    }
    process.stdout.on("error", (error) => this.#outputFailed(error));
    process.stderr.on("error", (error) => this.#outputFailed(error));
  }

  /** Ends the command as a closed terminal does. */
  hangUp(): void {
    this.#interrupt(128 + constants.signals.SIGHUP);
  }

  /** Whether `error` only says that the command was interrupted, which needs no message. */
  explains(error: unknown): boolean {
    if (!this.signal.aborted) return false;
    return SandboxError.is(error, "ABORTED") || (error instanceof Error && error.name === "AbortError");
  }

  #outputFailed(error: NodeJS.ErrnoException): void {
    if (this.signal.aborted) return;
    const readerLeft = error.code === "EPIPE" || error.code === "ECONNRESET";
    this.#interrupt(readerLeft ? 141 : 125);
    if (!readerLeft) process.stderr.write(`sandport: The output could not be written: ${error.message}\n`);
  }

  #interrupt(exitCode: number): void {
    if (this.signal.aborted) return;
    this.#firstAt = Date.now();
    this.exitCode = exitCode;
    // A write can fail after the command has returned.
    process.exitCode = exitCode;
    this.#controller.abort();
  }
}
