import { execFileSync } from "node:child_process";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { SandboxError } from "../../api/sandbox-error.ts";
import { START } from "../../formats/cursor.ts";
import { parseFileInfo, parseListing } from "../files/file-info.ts";
import { refusal } from "../files/refusal.ts";
import { parseIdentity } from "../identity.ts";
import { parsePage } from "../jobs/page.ts";
import { armour, parseFrames, unarmour } from "./reply.ts";

const NONCE = "0123456789abcdef0123";
const frame = (header, body = "") => `\x1e${NONCE} ${header}\n${body}`;
const PAGE = Buffer.from(
  frame("err 0 0") + frame("out 0 3", "hi\n") + frame("end exited 0 10 - 0 0") + frame("finished"),
);

test("a reply that is cut anywhere is no reply", () => {
  expect(parsePage("j", START, parseFrames(PAGE, NONCE)).ending).toMatchObject({ ok: true });
  for (let length = 0; length < PAGE.length; length++) {
    expect(() => parseFrames(PAGE.subarray(0, length), NONCE)).toThrow(expect.objectContaining({ effect: "unknown" }));
  }
});

test("an ending is withheld until all of the output has come", () => {
  const short = Buffer.from(PAGE.toString().replace("out 0 3", "out 0 4"));
  expect(parsePage("j", START, parseFrames(short, NONCE))).toMatchObject({ ending: undefined, next: { stdout: 3 } });
});

test("armour survives a terminal, and no changed character passes for other bytes", () => {
  const printed = execFileSync("sh", ["-c", armour("printf 'a\\0\\377b\\r\\n'", NONCE)], { encoding: "latin1" });
  const bytes = Buffer.from("a\0\xffb\r\n", "latin1");
  expect(unarmour(Buffer.from(`Welcome\r\n${printed.replaceAll("\n", "\r\n")}$ `), NONCE, 100)).toEqual(bytes);
  for (let at = 0; at < printed.length; at++) {
    const changed = Buffer.from(printed);
    changed[at] ^= 1;
    // gzip's header has fields that mean nothing.
    expect([bytes, "refused"]).toContainEqual(outcome(() => unarmour(changed, NONCE, 100)));
  }
});

test("a reply cannot inflate past the channel's limit, or bring endless frames", () => {
  const bomb = Buffer.from(`${NONCE}<${gzipSync(Buffer.alloc(50_000_000)).toString("base64")}>${NONCE}`);
  expect(outcome(() => unarmour(bomb, NONCE, 1_000_000))).toBe("refused");
  expect(outcome(() => parseFrames(Buffer.from(frame("x").repeat(100_000) + frame("finished")), NONCE))).toBe(
    "refused",
  );
});

test("whatever a guest sends, each parser gives a value or a SandboxError", () => {
  const word = fc.oneof(
    fc.constantFrom(
      "0",
      "1",
      "3",
      "255",
      "256",
      "-1",
      "-",
      "1e9",
      "99999999999999999999",
      "exited",
      "lost",
      "TERM",
      "e30",
      "",
    ),
    fc.string(),
  );
  const type = fc.constantFrom("out", "err", "end", "identity", "failed", "blank", "finished");
  const anyFrame = fc.tuple(type, fc.array(word, { maxLength: 7 }), fc.string({ unit: "binary" }));
  const invented = fc
    .array(anyFrame)
    .map((frames) =>
      Buffer.from(frames.map(([t, w, b]) => frame([t, ...w].join(" "), b)).join("") + frame("finished")),
    );
  const mutated = (valid) =>
    fc.array(fc.tuple(fc.nat(valid.length - 1), fc.nat(255)), { maxLength: 3 }).map((edits) => {
      const bytes = Buffer.from(valid);
      for (const [at, byte] of edits) bytes[at] = byte;
      return bytes;
    });
  const listing = "/w\x0081a4 3 1700000000 2023-11-14 22:13:20.5 +0000 ./a//\n";
  const seen = new Set();
  fc.assert(
    fc.property(fc.oneof(invented, mutated(PAGE), mutated(listing), fc.uint8Array().map(Buffer.from)), (reply) => {
      const page = outcome(() => parsePage("j", START, parseFrames(reply, NONCE)));
      seen.add(page === "refused");
      if (page.ending?.ok) expect(page.ending).toMatchObject({ status: "exited", exitCode: 0 });
      outcome(() => parseIdentity(parseFrames(reply, NONCE)));
      outcome(() => unarmour(reply, NONCE, 1000));
      outcome(() => parseListing(reply));
      outcome(() => parseFileInfo(reply.toString(), "/"));
      expect(refusal("x", reply.toString(), { effect: "none" }).message.length).toBeLessThan(400);
    }),
    { seed: 1, numRuns: 3000 },
  );
  expect(seen).toEqual(new Set([true, false]));
});

function outcome(parse) {
  try {
    return parse();
  } catch (error) {
    if (!SandboxError.is(error)) throw error;
    return "refused";
  }
}
