import { afterEach, expect, test, vi } from "vitest";
import { failure, fakeBackend, rejection } from "../../test/fake-backend.ts";
import { decodeLabel } from "../formats/label.ts";

const capabilities = ["image", "ports", "resources", "egress", "list", "endWithProcess"];
afterEach(() => vi.unstubAllEnvs());

/** Reads the name off the label, and goes no further, since these guests run no workload. */
async function nameFor(options, defaultImage) {
  vi.stubEnv("SANDPORT_REUSE", "1");
  const { provider, on } = fakeBackend({ capabilities, defaultImage, entrypoint: async () => ["server"] });
  on.create = (_, spec) => Promise.reject(failure("ACCESS_DENIED", "none", { cause: spec.label }));
  const { cause } = await rejection(provider().create({ ...options, reuse: true }));
  return decodeLabel("default", cause).name;
}

const redis = { image: "redis:7-alpine", env: { B: "2", A: "1" }, ports: [6379], workload: {} };

test("the name is the pinned hash of the options", async () => {
  expect(await nameFor(redis)).toBe("reuse-799aad5a3338");
});

test("what makes another sandbox makes another name", async () => {
  const changes = [
    {},
    { image: "redis:8" },
    { env: { A: "1" } },
    { workload: undefined },
    { workload: { command: "server" } },
    { ports: [] },
    { memoryMb: 64 },
    { cpus: 1 },
    { egress: "allow" },
    { files: { a: "1" } },
    { files: { a: "2" } },
  ];
  const names = await Promise.all(changes.map((change) => nameFor({ ...redis, ...change })));
  expect(new Set(names).size).toBe(changes.length);
});

test("the provider's own image counts, unless the create names one", async () => {
  const names = await Promise.all([undefined, "node:20", "node:22"].map((image) => nameFor({}, image)));
  expect([new Set(names).size, await nameFor(redis, "node:22")]).toEqual([3, await nameFor(redis)]);
});

test("order, lifetime and waiting do not change the name", async () => {
  const other = { files: { b: "2", a: Buffer.from("1") }, ttlMs: 5000, workload: { waitFor: { log: "up" } } };
  expect(await nameFor({ ...redis, ...other })).toBe(await nameFor({ ...redis, files: { a: "1", b: "2" } }));
});

test.each([
  ["1", 1],
  ["true", 1],
  ["0", 0],
  [undefined, 0],
])("with SANDPORT_REUSE=%s, two disposed creates leave %i running, with no owner", async (setting, left) => {
  vi.stubEnv("SANDPORT_REUSE", setting);
  const { provider, machines } = fakeBackend({ capabilities });
  for (const _ of [1, 2]) await (await provider().create({ reuse: true, endWithProcess: true }))[Symbol.asyncDispose]();
  expect([...machines.values()].map(({ spec }) => spec.endWithProcess)).toEqual(Array(left).fill(false));
});
