import { once } from "node:events";
import { printable } from "./format.ts";
import { enterRawMode } from "./raw-mode.ts";

const COLOURS = { dim: 2, red: 31, green: 32, yellow: 33 };
const CLEAR_LINE = "\r\x1b[K";
const REDRAW_MS = 100;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

const isTerminal = (stream: NodeJS.WriteStream): boolean => stream.isTTY && process.env.TERM !== "dumb";

export function paint(colour: keyof typeof COLOURS, text: string, stream: NodeJS.WriteStream): string {
  return isTerminal(stream) && !process.env.NO_COLOR ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text;
}

/** Results go to stdout. Everything else goes to stderr, and progress only when that is a terminal. */
export class Terminal {
  readonly #signal: AbortSignal;
  #status = "";
  #frames = 0;
  #redraw: NodeJS.Timeout | undefined;
  #restore: (() => void) | undefined;

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  print(line: string): void {
    this.clearStatus();
    process.stdout.write(`${line}\n`);
  }

  json(value: unknown): void {
    this.print(JSON.stringify(value, null, 2));
  }

  /** A sandbox's own bytes, no faster than the reader takes them. */
  async relay(type: "stdout" | "stderr", data: Uint8Array): Promise<void> {
    this.clearStatus();
    this.#signal.throwIfAborted();
    if (process[type].write(data)) return;
    // A failed write interrupts the command, and is reported there.
    await once(process[type], "drain", { signal: this.#signal }).catch(() => this.#signal.throwIfAborted());
  }

  /** Until `leaveRawMode`, the keyboard and the screen belong to a program in the sandbox. */
  enterRawMode(): void {
    this.clearStatus();
    this.#restore ??= enterRawMode(isTerminal(process.stdout));
  }

  leaveRawMode(): void {
    this.#restore?.();
    this.#restore = undefined;
  }

  note(message: string): void {
    this.#say(paint("dim", printable(message, "\n"), process.stderr));
  }

  warn(message: string): void {
    this.#say(`${paint("yellow", "sandport:", process.stderr)} ${printable(message, "\n")}`);
  }

  error(message: string): void {
    this.#say(`${paint("red", "sandport:", process.stderr)} ${printable(message, "\n")}`);
  }

  /** One line that is redrawn in place. It first appears after a moment, so a quick step shows nothing. */
  status(message: string): void {
    if (!isTerminal(process.stderr) || this.#restore) return;
    this.#status = printable(message);
    this.#redraw ??= setInterval(() => this.#draw(), REDRAW_MS).unref();
  }

  clearStatus(): void {
    clearInterval(this.#redraw);
    this.#redraw = undefined;
    if (this.#frames > 0) process.stderr.write(CLEAR_LINE);
    this.#frames = 0;
  }

  #draw(): void {
    const line = `${SPINNER[this.#frames++ % SPINNER.length]} ${this.#status}`;
    const width = (process.stderr.columns || 80) - 1;
    process.stderr.write(CLEAR_LINE + paint("dim", line.slice(0, width), process.stderr));
  }

  #say(line: string): void {
    this.clearStatus();
    const lineEnd = this.#restore && process.stderr.isTTY ? "\r\n" : "\n";
    process.stderr.write(`${line}\n`.replaceAll("\n", lineEnd));
  }
}
