// What the server and the interpreter agree on.
import { writeSync } from "node:fs";
import type { Readable } from "node:stream";
import type { Frame } from "../frames.ts";

/** The interpreter's descriptors. */
export const REQUESTS = 3;
export const FRAMES = 4;
export const INTERRUPTS = 5;

export const DONE = JSON.stringify({ type: "done" } satisfies Frame);

/** In place of a request: give up the cell that is running. */
export const STOP = "stop";

export interface Request {
  readonly code: string;
  readonly timeoutMs: number;
}

export function writeLine(descriptor: number, line: string): void {
  const bytes = Buffer.from(`${line}\n`);
  for (let written = 0; written < bytes.length; ) written += writeSync(descriptor, bytes, written);
}

/** readline would also break at U+2028, which JSON leaves as it is, and would pass on a last line that was cut. */
export function onLines(stream: Readable, take: (line: string) => void): void {
  let partial = "";
  stream.setEncoding("utf8").on("data", (text: string) => {
    const lines = text.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() as string;
    for (const line of lines) take(line);
  });
}

/** For a step that fails only because a process or a folder has gone, which it may do at any moment. */
export function unlessGone<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}
