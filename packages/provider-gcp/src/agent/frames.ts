import * as z from "zod/mini";
import { parseJson } from "../api/json.ts";
import { decodeBase64 } from "../relay/base64.ts";

export const base64Bytes = z.pipe(
  z.pipe(z.string(), z.transform(decodeBase64)),
  z.custom<Buffer<ArrayBuffer>>((bytes) => bytes !== undefined),
);

/** A cursor has this much room for a frame's number. */
export const MAX_SEQ = 2 ** 29 - 2;

export const outputFrame = z.object({
  t: z.enum(["stdout", "stderr"]),
  seq: z.int().check(z.nonnegative(), z.lte(MAX_SEQ)),
  data: base64Bytes,
});
const exitFrame = z.object({ t: z.literal("exit"), code: z.int(), truncated: z.optional(z.boolean()) });
const errorFrame = z.object({ t: z.literal("error"), code: z.string(), message: z.optional(z.string()) });
const frame = z.discriminatedUnion("t", [outputFrame, exitFrame, errorFrame]);

export type OutputFrame = z.infer<typeof outputFrame>;
export type Ending = z.infer<typeof exitFrame> | z.infer<typeof errorFrame>;

export interface Frames {
  /** Those before the ending, or before the first line that is wrong. */
  readonly frames: OutputFrame[];
  /** Only if every line was a frame in its place, and the last one an ending. */
  readonly ending?: Ending | undefined;
  /** Why there is no ending. "foreign" is a body that does not even begin like a frame. */
  readonly flaw?: "foreign" | "undecodable" | "unfinished";
}

/** Reads the reply to `exec`: one JSON frame a line. Nothing after a bad line is trusted, an ending least of all. */
export function parseFrames(body: string): Frames {
  const lines = body.split("\n").filter((line) => line.trim() !== "");
  const frames: OutputFrame[] = [];
  for (const [index, line] of lines.entries()) {
    const json = parseJson(line);
    const next = frame.safeParse(json).data;
    if (!next) return { frames, flaw: index === 0 && isForeign(line, json) ? "foreign" : "undecodable" };
    if (next.t === "exit" || next.t === "error") {
      return index === lines.length - 1 ? { frames, ending: next } : { frames, flaw: "undecodable" };
    }
    if (next.seq <= (frames.at(-1)?.seq ?? -1)) return { frames, flaw: "undecodable" };
    frames.push(next);
  }
  return { frames, flaw: "unfinished" };
}

/** A line that opens like JSON and is none may be a frame that was cut. */
function isForeign(line: string, json: unknown): boolean {
  return json === undefined ? !line.trimStart().startsWith("{") : !("t" in Object(json));
}
