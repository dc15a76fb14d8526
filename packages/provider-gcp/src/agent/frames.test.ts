import fc from "fast-check";
import { expect, test } from "vitest";
import { parseFrames } from "./frames.ts";

const seeded = { seed: 20261225, numRuns: 500 };
const EXIT = '{"t":"exit","code":0,"truncated":false}';

const outputs = fc.array(fc.record({ t: fc.constantFrom("stdout", "stderr"), data: fc.uint8Array({ maxLength: 40 }) }));
const encode = (frames) =>
  frames.map(({ t, data }, seq) => JSON.stringify({ t, seq, data: Buffer.from(data).toString("base64") }));
const decoded = (frames) => frames.map(({ t, data }) => ({ t, data: new Uint8Array(data) }));

test("any output and its ending come back exactly, with either line end", () => {
  fc.assert(
    fc.property(outputs, fc.constantFrom("\n", "\r\n"), (frames, newline) => {
      const parsed = parseFrames([...encode(frames), EXIT, ""].join(newline));
      expect(decoded(parsed.frames)).toEqual(decoded(frames));
      expect(parsed.ending).toEqual(JSON.parse(EXIT));
    }),
    seeded,
  );
});

test("a body that is cut anywhere has no ending, is not taken for foreign, and gives only true frames", () => {
  fc.assert(
    fc.property(outputs, fc.nat(), (frames, cut) => {
      const body = [...encode(frames), EXIT].join("\n");
      const parsed = parseFrames(body.slice(0, cut % body.length));
      expect(parsed.ending).toBeUndefined();
      expect(["undecodable", "unfinished"]).toContain(parsed.flaw);
      expect(decoded(parsed.frames)).toEqual(decoded(frames.slice(0, parsed.frames.length)));
    }),
    seeded,
  );
});

test("no ending is believed after a line that is no frame", () => {
  const noise = fc.oneof(
    fc.string({ minLength: 1 }).filter((text) => text.trim() !== ""),
    fc.json(),
    fc.constantFrom(
      '{"t":"stdout","seq":999,"data":"a"}',
      '{"t":"stdout","seq":999,"data":"aa=a"}',
      '{"t":"exit"}',
      EXIT,
    ),
  );
  fc.assert(
    fc.property(outputs, noise, fc.nat(), (frames, line, place) => {
      const at = place % (frames.length + 1);
      const parsed = parseFrames([...encode(frames).toSpliced(at, 0, line), EXIT].join("\n"));
      expect([parsed.ending, parsed.frames.length]).toEqual([undefined, at]);
    }),
    seeded,
  );
});

test("any text gives either an ending or a flaw, and never more bytes than it had", () => {
  const nearFrame = fc
    .record({
      t: fc.constantFrom("stdout", "stderr", "exit", "error", null),
      seq: fc.oneof(fc.nat(3), fc.jsonValue()),
      code: fc.jsonValue({ maxDepth: 0 }),
      data: fc.oneof(fc.base64String(), fc.string()),
    })
    .map((value) => JSON.stringify(value));
  fc.assert(
    fc.property(fc.array(fc.oneof(nearFrame, fc.string({ unit: "binary" }))), (lines) => {
      const { frames, ending, flaw } = parseFrames(lines.join("\n"));
      expect(ending === undefined).toBe(flaw !== undefined);
      expect(Buffer.concat(frames.map(({ data }) => data)).length).toBeLessThanOrEqual(lines.join("").length);
    }),
    seeded,
  );
});

test.each([
  ["deep nesting", `{"t":${"[".repeat(1_000_000)}`, "undecodable"],
  ["endless padding", `{"t":"stdout","seq":0,"data":"${"=".repeat(2_000_000)}x"}`, "undecodable"],
  ["blank lines", "\n".repeat(2_000_000), "unfinished"],
  ["a repeated frame", `${'{"t":"stdout","seq":0,"data":""}\n'.repeat(2)}${EXIT}`, "undecodable"],
  ["a web page", "<html></html>", "foreign"],
])("%s is a flaw", (_, body, flaw) => {
  expect(parseFrames(body).flaw).toBe(flaw);
});
