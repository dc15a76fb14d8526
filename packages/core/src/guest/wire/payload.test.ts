import fc from "fast-check";
import { expect, test } from "vitest";
import { inPieces } from "./payload.ts";

test("pieces are full but for the last, and join up to the source, even one that reuses its buffer", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.uint8Array({ maxLength: 40 })),
      fc.integer({ min: 1, max: 50 }),
      async (chunks, size) => {
        async function* reusing() {
          const buffer = new Uint8Array(40);
          for (const chunk of chunks) {
            buffer.set(chunk);
            yield buffer.subarray(0, chunk.length);
          }
        }
        const whole = Buffer.concat(chunks);
        for (const source of [reusing(), whole]) {
          const pieces = [];
          for await (const piece of inPieces(source, size)) pieces.push(piece);
          expect(Buffer.concat(pieces.map(({ piece }) => piece))).toEqual(whole);
          expect(pieces).toHaveLength(Math.max(Math.ceil(whole.length / size), 1));
          expect(pieces.findIndex(({ last }) => last)).toBe(pieces.length - 1);
        }
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});
