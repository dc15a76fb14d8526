import { SandboxError } from "@sandport/core";
import fc from "fast-check";
import { expect, it } from "vitest";
import { FrameReader } from "./frames.ts";

const options = { seed: 20_10, numRuns: 500 };
const frames = fc.array(fc.record({ stream: fc.constantFrom(1, 2), data: fc.uint8Array({ maxLength: 40 }) }));
const cuts = fc.array(fc.integer({ min: 1, max: 50 }), { minLength: 1 });

function encode({ stream, data }, length = data.length) {
  const header = Buffer.from([stream, 0, 0, 0, 0, 0, 0, 0]);
  header.writeUInt32BE(length, 4);
  return Buffer.concat([header, data]);
}

const wire = (list) => Buffer.concat(list.map((frame) => encode(frame)));
const stdoutOf = (list) => Buffer.concat(list.filter(({ stream }) => stream === 1).map(({ data }) => data));

function read(bytes: Buffer, sizes: number[]) {
  const reader = new FrameReader();
  const pieces: Buffer[] = [];
  try {
    for (let at = 0, turn = 0; at < bytes.length; turn++) {
      const chunk = bytes.subarray(at, at + sizes[turn % sizes.length]);
      at += chunk.length;
      for (const piece of reader.stdout(chunk)) pieces.push(piece);
    }
    return { stdout: Buffer.concat(pieces), code: undefined };
  } catch (error) {
    if (!SandboxError.is(error)) throw error;
    return { stdout: Buffer.concat(pieces), code: error.code };
  }
}

it("gives standard output alone, however the stream is cut", () => {
  fc.assert(
    fc.property(frames, cuts, (list, sizes) => {
      expect(read(wire(list), sizes)).toEqual({ stdout: stdoutOf(list), code: undefined });
    }),
    options,
  );
});

it("stops at a header that is none, with all that came before and nothing after", () => {
  const noHeader = fc
    .uint8Array({ minLength: 8, maxLength: 8 })
    .filter(([a, b, c, d]) => !(a && a < 3 && !(b | c | d)));
  fc.assert(
    fc.property(frames, noHeader, frames, cuts, (before, junk, after, sizes) => {
      const result = read(Buffer.concat([wire(before), junk, wire(after)]), sizes);
      expect(result).toEqual({ stdout: stdoutOf(before), code: "UNEXPECTED_RESPONSE" });
    }),
    options,
  );
});

it("makes of any bytes no more output than input, or a SandboxError, whatever the cuts", () => {
  const likelyBytes = fc.array(fc.oneof(fc.constantFrom(0, 0, 0, 0, 1, 2), fc.nat(255)), { size: "large" });
  fc.assert(
    fc.property(frames, likelyBytes, cuts, (list, tail, sizes) => {
      const bytes = Buffer.concat([wire(list), Buffer.from(tail)]);
      const result = read(bytes, sizes);
      expect(result.stdout.length).toBeLessThanOrEqual(bytes.length);
      expect(result).toEqual(read(bytes, [bytes.length]));
    }),
    options,
  );
});

it("passes on a frame that claims 4 GiB as it comes, without a copy", () => {
  const bytes = encode({ stream: 1, data: Buffer.alloc(100_000) }, 2 ** 32 - 1);
  const [piece] = new FrameReader().stdout(bytes);
  expect(piece.length).toBe(100_000);
  expect(piece.buffer).toBe(bytes.buffer);
});
