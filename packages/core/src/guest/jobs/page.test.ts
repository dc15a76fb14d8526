import fc from "fast-check";
import { expect, test } from "vitest";
import { chunksOf, resultOf } from "../../commands/output.ts";
import { decodeCursor, encodeCursor, START } from "../../formats/cursor.ts";
import { fingerprint } from "../../formats/fingerprint.ts";
import { newJobId } from "../../formats/job-id.ts";
import { parsePage } from "./page.ts";

/** Reads `output` as a client would, from a guest whose pages have these sizes, going through a cursor each time. */
function pagesOf(output: Buffer, sizes: number[]) {
  const frame = (type, words, body = Buffer.alloc(0)) => ({ type, words: words.map(String), body });
  const pages = [];
  for (let from = START, turn = 0; ; turn++) {
    const body = output.subarray(from.stdout, from.stdout + (sizes[turn] ?? 4));
    const frames = [
      frame("err", [0, 0]),
      frame("out", [from.stdout, output.length], body),
      frame("end", ["exited", 0, 0, "-", 0, 0]),
    ];
    const { pieces, next, ending } = parsePage("job", from, frames);
    pages.push({ jobId: "job", pieces, next, end: ending });
    if (ending) return pages;
    from = decodeCursor("job", encodeCursor("job", next));
  }
}

const sizes = fc.array(fc.integer({ min: 4, max: 9 }), { maxLength: 50 });

test("however output is paged, the chunks hold its bytes, and their texts join up to its text", () => {
  const output = fc.oneof(
    fc.string({ unit: "binary" }).map((text) => Buffer.from(text)),
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  );
  fc.assert(
    fc.property(output, sizes, (bytes, pageSizes) => {
      const chunks = pagesOf(bytes, pageSizes).flatMap(chunksOf);
      expect(Buffer.concat(chunks.map((chunk) => chunk.data))).toEqual(bytes);
      expect(chunks.map((chunk) => chunk.text).join("")).toBe(bytes.toString());
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("a large chunk's text survives a spread and a clone, like a small one's", () => {
  const text = "€".repeat(100_000);
  const [chunk] = pagesOf(Buffer.from(text), [300_000]).flatMap(chunksOf);
  expect([chunk.text, { ...chunk }.text, structuredClone(chunk).text]).toEqual([text, text, text]);
});

test("a character that a gap cuts off does not hold the reader up", () => {
  const err = { type: "err", words: ["0", "0"], body: Buffer.alloc(0) };
  const out = { type: "out", words: ["0", "100"], body: Buffer.from("€").subarray(0, 2) };
  expect(parsePage("job", START, [err, out]).next.stdout).toBe(2);
});

test("a result keeps the newest whole characters that fit", async () => {
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: "binary" }), sizes, fc.nat(30), async (text, pageSizes, limit) => {
      const kept = [...text];
      while (Buffer.byteLength(kept.join("")) > limit) kept.shift();
      const result = await resultOf(pagesOf(Buffer.from(text), pageSizes), limit);
      expect(result).toMatchObject({ stdout: kept.join(""), truncated: Buffer.byteLength(text) > limit });
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("text that is no cursor, or another job's, is INVALID_INPUT", () => {
  const texts = [
    ...fc.sample(fc.string(), { seed: 1, numRuns: 500 }),
    "c1.job.-1.0",
    "c1.job.9999999999999999.0",
    "c2.job.0.0",
    "c1.other.0.0",
  ];
  for (const text of texts)
    expect(() => decodeCursor("job", text)).toThrow(expect.objectContaining({ code: "INVALID_INPUT" }));
});

test("cursors, keyed ids and fingerprints keep their stored forms", () => {
  expect(decodeCursor("workload", "c1.workload.12.3")).toEqual({ stdout: 12, stderr: 3 });
  expect(newJobId("order-17")).toBe("k712cd7217e4b7bb9b69782319e365f7b");
  expect(fingerprint({ command: ["ls"], cwd: "a", env: { B: null, A: "1" }, stdin: Buffer.from("x") })).toBe(
    "4c99a3be0acf866e519885892eae01bf",
  );
});
