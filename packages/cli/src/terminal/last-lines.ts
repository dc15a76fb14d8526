import type { OutputChunk } from "@sandport/core";

const NEWLINE = 0x0a;

/** The chunks that hold the last `count` lines, with the first one cut to fit. */
export function lastLines(chunks: readonly OutputChunk[], count: number): OutputChunk[] {
  if (count === 0) return [];
  // A final newline ends the last line, and starts no other.
  let toPass = chunks.at(-1)?.data.at(-1) === NEWLINE ? count + 1 : count;
  for (const [index, chunk] of [...chunks.entries()].reverse()) {
    for (let at = chunk.data.length - 1; at >= 0; at--) {
      if (chunk.data[at] !== NEWLINE || --toPass > 0) continue;
      const data = chunk.data.subarray(at + 1);
      return [{ ...chunk, data, text: Buffer.from(data).toString(), skippedBytes: 0 }, ...chunks.slice(index + 1)];
    }
  }
  return [...chunks];
}
