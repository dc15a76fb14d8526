import { StringDecoder } from "node:string_decoder";
import { SandboxError } from "@sandport/core";
import { type Frame, frame } from "./frames.ts";
import type { CellOptions, CellResult, Display } from "./types.ts";

type Stream = "stdout" | "stderr";

/** Gathers a cell's frames as they come. */
export class Transcript {
  readonly #onOutput: CellOptions["onOutput"];
  readonly #decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() };
  readonly #output = { stdout: "", stderr: "" };
  readonly #displays: Display[] = [];
  readonly #seen = new Set<Frame["type"]>();
  #value: Display | undefined;
  #error: CellResult["error"];
  #partialLine = "";

  constructor(onOutput: CellOptions["onOutput"]) {
    this.#onOutput = onOutput;
  }

  /** The server has said its last word on this cell. */
  get complete(): boolean {
    return this.#seen.has("done") || this.#seen.has("ended");
  }

  add(text: string): void {
    const lines = text.split("\n");
    lines[0] = this.#partialLine + lines[0];
    this.#partialLine = lines.pop() as string;
    for (const line of lines) this.#take(parseFrame(line));
  }

  /** The result of a cell whose server went without a last word. */
  crash(message: string): CellResult {
    this.#interpreterEnded(message);
    return this.result();
  }

  result(): CellResult {
    for (const type of ["stdout", "stderr"] as const) this.#print(type, this.#decoders[type].end());
    const status = this.#status();
    const error = status === "timed-out" ? this.#timeoutError() : this.#error;
    return {
      status,
      ...this.#output,
      ...(this.#value && { value: this.#value }),
      displays: this.#displays,
      ...(error && { error }),
      stateLost: this.#seen.has("ended"),
      truncated: this.#seen.has("truncated"),
    };
  }

  #status(): CellResult["status"] {
    if (this.#seen.has("timed-out")) return "timed-out";
    if (this.#seen.has("ended")) return "crashed";
    return this.#error ? "error" : "ok";
  }

  /** Keeps the traceback of the interruption, which shows where the time went. */
  #timeoutError(): CellResult["error"] {
    const outcome = this.#seen.has("ended") ? "would not stop, so the interpreter was ended" : "was interrupted";
    const message = `The cell reached its timeout and ${outcome}.`;
    return { name: "TimeoutError", message, traceback: this.#error?.traceback ?? "" };
  }

  #take(next: Frame): void {
    this.#seen.add(next.type);
    switch (next.type) {
      case "stdout":
      case "stderr":
        this.#print(next.type, this.#decoders[next.type].write(Buffer.from(next.data, "base64")));
        break;
      case "display":
        this.#displays.push(next.data);
        break;
      case "value":
        this.#value = next.data;
        break;
      case "error":
        this.#error = { name: next.name, message: next.message, traceback: next.traceback };
        break;
      case "ended":
        this.#interpreterEnded(`The interpreter ended during this cell, with ${next.how}.`);
        break;
    }
  }

  #interpreterEnded(message: string): void {
    this.#seen.add("ended");
    this.#error = { name: "InterpreterEnded", message, traceback: "" };
  }

  #print(type: Stream, text: string): void {
    if (text === "") return;
    this.#output[type] += text;
    this.#onOutput?.({ type, text });
  }
}

function parseFrame(line: string): Frame {
  try {
    return frame.parse(JSON.parse(line));
  } catch {
    // The cause is left off, as it would quote the cell's data.
    const message = "The interpreter sent something that is no part of a result. Close the context and open it again.";
    throw new SandboxError("UNEXPECTED_RESPONSE", message, { effect: "applied" });
  }
}
