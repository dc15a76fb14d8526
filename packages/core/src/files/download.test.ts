import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { SandboxError } from "../api/sandbox-error.ts";
import { archiveOf } from "../formats/archive.ts";
import { download } from "./download.ts";

const root = mkdtempSync(join(tmpdir(), "sandport-extract-"));
const outside = join(root, "outside");
const target = join(root, "target");
afterAll(() => rmSync(root, { recursive: true }));

/** Downloads a folder from a guest that sends this archive, and checks that all around the target is as it was. */
async function receive(archive) {
  for (const folder of [outside, target]) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { mode: 0o755 });
  }
  writeFileSync(join(outside, "secret"), "secret");
  symlinkSync(outside, join(target, "old"));
  const guest = { stat: async () => ({ type: "directory" }), pack: () => archive };
  const error = await download(guest, ".", target, {}, () => {}).catch((failure) => failure);
  expect(error === undefined || SandboxError.is(error)).toBe(true);
  expect(readdirSync(root).sort()).toEqual(["outside", "target"]);
  expect(readdirSync(outside)).toEqual(["secret"]);
  expect(lstatSync(outside).mode & 0o777).toBe(0o755);
  expect(readFileSync(join(outside, "secret"), "utf8")).toBe("secret");
  for (const name of readdirSync(target)) {
    const stats = lstatSync(join(target, name));
    expect(stats.mode & 0o7000).toBe(0);
    if (stats.isFile()) expect(readFileSync(join(target, name), "utf8")).not.toBe("secret");
  }
  return error;
}

const file = (path) => ({ path, mode: 0o6777, size: 4, content: Buffer.from("evil") });
async function bytesOf(entries) {
  const chunks = [];
  for await (const chunk of archiveOf(entries)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

test("no mix of names and links reaches outside the target", async () => {
  const name = fc.constantFrom("a", "b", "old", "secret", "outside", "..", ".");
  const path = fc.oneof(
    { weight: 8, arbitrary: fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/")) },
    fc.constantFrom(outside, `${outside}/secret`, "../outside"),
  );
  const entry = fc.oneof(
    path.map(file),
    path.map((at) => ({ path: at, type: "Directory", mode: 0o777, size: 0 })),
    fc.record({
      path,
      linkpath: path,
      type: fc.constantFrom("SymbolicLink", "Link"),
      mode: fc.constant(0o777),
      size: fc.constant(0),
    }),
  );
  const outcomes = new Set();
  await fc.assert(
    fc.asyncProperty(fc.array(entry, { minLength: 1, maxLength: 4 }), async (entries) => {
      outcomes.add((await receive(archiveOf(entries)))?.code);
    }),
    { seed: 1, numRuns: 600 },
  );
  expect(outcomes).toContain(undefined);
  expect(outcomes).toContain("UNEXPECTED_RESPONSE");
});

test("an archive that is cut, compressed or noise is refused, and leaves no part of a file", async () => {
  const whole = await bytesOf([file("a")]);
  expect(await receive([whole])).toBeUndefined();
  const noise = fc.sample(fc.uint8Array({ minLength: 1500, maxLength: 2000 }), { seed: 1, numRuns: 30 });
  for (const bytes of [whole.subarray(0, 0), whole.subarray(0, 514), gzipSync(whole), ...noise]) {
    expect(await receive([bytes])).toMatchObject({ code: "UNEXPECTED_RESPONSE" });
    expect(readdirSync(target)).toEqual(["old"]);
  }
});
