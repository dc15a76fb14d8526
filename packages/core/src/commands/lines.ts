import type { OutputPiece } from "../driver/guest.ts";
import { textOf } from "./output.ts";

export interface Line {
  readonly type: "stdout" | "stderr";
  readonly text: string;
}

/** A longer line is given in parts, so that output with no newline cannot fill the memory. */
const LONGEST_LINE = 16 * 1024 * 1024;

export class LineSplitter {
  readonly #partial = { stdout: "", stderr: "" };

  *add({ type, data, skippedBytes }: OutputPiece): Generator<Line> {
    if (this.#partial[type] !== "" && (skippedBytes > 0 || this.#partial[type].length > LONGEST_LINE)) {
      yield { type, text: this.#partial[type] };
      this.#partial[type] = "";
    }
    const parts = textOf(data).split("\n");
    parts[0] = this.#partial[type] + parts[0];
    this.#partial[type] = parts.pop() as string;
    for (const text of parts) yield { type, text: text.endsWith("\r") ? text.slice(0, -1) : text };
  }

  /** The lines that have no newline yet. */
  unfinished(): Line[] {
    return (["stdout", "stderr"] as const)
      .map((type) => ({ type, text: this.#partial[type] }))
      .filter((line) => line.text !== "");
  }
}
