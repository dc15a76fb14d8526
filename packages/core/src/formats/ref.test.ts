import { expect, test } from "vitest";
import { decodeRef, decodeSnapshotRef, encodeRef, encodeSnapshotRef } from "./ref.ts";

const address = { id: "box-1", generation: "g7", expiresAt: new Date(1_800_000_000_000), workdir: "/workspace" };
const ref = "sbx1_WyJsb2NhbDpkb2NrZXIiLCJib3gtMSIsImc3IiwxODAwMDAwMDAwMDAwLCIvd29ya3NwYWNlIl0";
const snapshot = "snap1_WyJsb2NhbDpkb2NrZXIiLCJzaGEyNTY6YWJjIl0";
const refused = (code, message = /./) => expect.objectContaining({ code, message: expect.stringMatching(message) });

test("the stored forms do not change", () => {
  expect(encodeRef("local:docker", address)).toBe(ref);
  expect(decodeRef(ref, "local:docker")).toEqual({ address });
  expect(encodeSnapshotRef("local:docker", "sha256:abc")).toBe(snapshot);
  expect(decodeSnapshotRef(snapshot, "local:docker")).toEqual({ id: "sha256:abc" });
});

test("version 2 carries a place, and does not change either", () => {
  const placed = "sbx2_WyJhOmIiLCJib3gtMSIsImc3IiwxODAwMDAwMDAwMDAwLCIvd29ya3NwYWNlIiwicmVnaW9uIHgiXQ";
  expect([encodeRef("a:b", address, "region x"), decodeRef(placed, "a:b")]).toEqual([
    placed,
    { address, place: "region x" },
  ]);
  const placedSnapshot = "snap2_WyJhOmIiLCJzIiwicmVnaW9uIHgiXQ";
  expect(encodeSnapshotRef("a:b", "s", "region x")).toBe(placedSnapshot);
  expect(decodeSnapshotRef(placedSnapshot, "a:b")).toEqual({ id: "s", place: "region x" });
});

test("a ref needs no escaping in a URL, whatever its workdir", () => {
  const odd = { ...address, workdir: "/w ?#/é😀" };
  expect(encodeRef("a:b", odd)).toMatch(/^[\w-]+$/);
  expect(decodeRef(encodeRef("a:b", odd), "a:b").address).toEqual(odd);
});

test("another provider's ref is refused, naming both", () => {
  expect(() => decodeRef(ref, "local:gvisor")).toThrow(refused("PROVIDER_MISMATCH", /local:docker.*local:gvisor/));
  expect(() => decodeSnapshotRef(snapshot, "gcp:shell")).toThrow(refused("PROVIDER_MISMATCH", /docker.*gcp:shell/));
});

test("a later release's ref says to upgrade", () => {
  expect(() => decodeRef(ref.replace("sbx1", "sbx3"), "local:docker")).toThrow(refused("INVALID_INPUT", /Upgrade/));
});

test.each([
  ["nothing", undefined],
  ["an id", "box-1"],
  ["a cut ref", ref.slice(0, -4)],
  ["a snapshot", snapshot],
  ["a ref of version 2 with no place", ref.replace("sbx1", "sbx2")],
  ["a ref whose id leaves its folder", encodeRef("local:docker", { ...address, id: "../x" })],
  ["a ref whose generation is shell text", encodeRef("local:docker", { ...address, generation: "$(id)" })],
])("%s is no ref", (_, text) => {
  expect(() => decodeRef(text, "local:docker")).toThrow(refused("INVALID_INPUT", /^ref /));
});

test.each(["../x", "a/../b", "a b", "a?b", "-rf", ""])("a snapshot id of %j never reaches the driver", (id) => {
  expect(() => decodeSnapshotRef(encodeSnapshotRef("a:b", id), "a:b")).toThrow(refused("INVALID_INPUT"));
});
