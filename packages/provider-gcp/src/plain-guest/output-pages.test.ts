import { START } from "@sandport/core/internal";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pageOf, sinceSeq } from "./output-pages.ts";

const seeded = { seed: 20261225, numRuns: 300 };
const STREAMS = ["stdout", "stderr"] as const;
const cuts = fc.array(fc.tuple(fc.constantFrom(...STREAMS), fc.integer({ min: 1, max: 5 })), { maxLength: 40 });

/** Cuts both streams into interleaved frames, with no regard for characters. */
function framesOf(streams, plan) {
  const left = { ...streams };
  return [...plan, ["stdout", Infinity], ["stderr", Infinity]].map(([t, size], seq) => {
    const data = Buffer.from(left[t].subarray(0, size));
    left[t] = left[t].subarray(data.length);
    return { t, seq, data };
  });
}

const bytesOf = (pieces, type) => Buffer.concat(pieces.filter((piece) => piece.type === type).map(({ data }) => data));

test("no piece ends inside a character, wherever frames and pages are cut", () => {
  const text = fc.string({ unit: "binary", maxLength: 20 });
  fc.assert(
    fc.property(text, text, cuts, fc.integer({ min: 1, max: 4 }), (stdout, stderr, plan, perPage) => {
      const frames = framesOf({ stdout: Buffer.from(stdout), stderr: Buffer.from(stderr) }, plan);
      const read = { stdout: "", stderr: "" };
      for (let at = START, last = false; !last; ) {
        const first = (sinceSeq(at) ?? -1) + 1;
        last = first + perPage >= frames.length;
        const page = pageOf(frames.slice(first, first + perPage), at, { last });
        for (const { type, data } of page.pieces) read[type] += Buffer.from(data).toString();
        at = page.next;
      }
      expect(read).toEqual({ stdout, stderr });
    }),
    seeded,
  );
});

test("reading from any piece's position gives exactly the bytes that follow it", () => {
  fc.assert(
    fc.property(fc.uint8Array(), fc.uint8Array(), cuts, (stdout, stderr, plan) => {
      const streams = { stdout: Buffer.from(stdout), stderr: Buffer.from(stderr) };
      const frames = framesOf(streams, plan);
      const { pieces } = pageOf(frames, START, { last: true });
      for (const [index, { next }] of pieces.entries()) {
        const all = [...pieces.slice(0, index + 1), ...pageOf(frames, next, { last: true }).pieces];
        for (const type of STREAMS) expect(bytesOf(all, type)).toEqual(streams[type]);
      }
    }),
    seeded,
  );
});
