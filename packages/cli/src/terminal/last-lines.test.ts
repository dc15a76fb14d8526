import fc from "fast-check";
import { expect, test } from "vitest";
import { lastLines } from "./last-lines.ts";

test("the last lines are the same however the output was cut into chunks", () => {
  const piece = fc.string({ unit: fc.constantFrom("a", "é", "\n"), minLength: 1 });
  fc.assert(
    fc.property(fc.array(piece), fc.nat(6), (pieces, count) => {
      const chunks = pieces.map(
        (text) => ({ type: "stdout", text, data: Buffer.from(text), cursor: "", skippedBytes: 0 }) as const,
      );
      const lines = pieces.join("").split(/(?<=\n)/);
      const kept = Buffer.concat(lastLines(chunks, count).map(({ data }) => data)).toString();
      expect(kept).toBe(count === 0 ? "" : lines.slice(-count).join(""));
    }),
  );
});
