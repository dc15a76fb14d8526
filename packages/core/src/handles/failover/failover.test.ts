import { expect, test, vi } from "vitest";
import { failure, fakeBackend, never, rejection } from "../../../test/fake-backend.ts";
import { failover } from "../../index.ts";

const options = { budgets: { retryMs: 50, readyMs: 2000 } };
const refusing =
  (code, effect = "none", details = {}) =>
  () =>
    Promise.reject(failure(code, effect, details));

function twoClouds(first = {}, second = {}) {
  const [a, b] = [fakeBackend({ name: "a:one", ...first }), fakeBackend({ name: "b:two", ...second })];
  // The fake's guests can hold others off, as sandport's own does.
  const member = (cloud) => {
    const provider = cloud.provider(options);
    return Object.assign(provider, { traits: { ...provider.traits, recovery: true } });
  };
  const open = () => failover([member(a), member(b)]);
  return { a, b, open, provider: open() };
}

test.each([
  ["RATE_LIMITED", "none", {}, 1],
  ["ACCESS_DENIED", "none", {}, 1],
  ["LIMIT_EXCEEDED", "none", { cause: new Error("quota") }, 1],
  ["LIMIT_EXCEEDED", "none", {}, 0],
  ["INVALID_INPUT", "none", {}, 0],
  ["PROVIDER_UNAVAILABLE", "unknown", {}, 0],
])("%s with effect %s and %o makes %d on the next", async (code, effect, details, made) => {
  const { a, b, provider } = twoClouds();
  a.on.create = refusing(code, effect, details);
  await provider.create().catch(() => {});
  expect(b.machines.size).toBe(made);
});

test("the error tells of every provider, and an onCreate that fails is not run elsewhere", async () => {
  const { a, b, provider } = twoClouds();
  const onCreate = vi.fn(refusing("RATE_LIMITED"));
  expect(await rejection(provider.create({ onCreate }))).toMatchObject({ code: "RATE_LIMITED", effect: "applied" });
  expect([onCreate.mock.calls.length, b.count("create")]).toEqual([1, 0]);
  [a.on.create, b.on.create] = [refusing("ACCESS_DENIED"), refusing("RATE_LIMITED")];
  expect((await rejection(provider.create())).message).toMatch(/a:one.*ACCESS_DENIED.*b:two.*RATE_LIMITED/);
});

test("what only the first can do is refused before any request", async () => {
  const { a, provider } = twoClouds(
    { capabilities: ["list", "ports"], traits: { isolation: "microvm", maxTtlMs: 9_000_000 } },
    { capabilities: ["list"] },
  );
  expect(provider).toMatchObject({ capabilities: { list: true, ports: false }, traits: { isolation: "container" } });
  const calls = [{ ports: [80] }, { requireIsolation: "gvisor" }, { ttlMs: 8_000_000 }].map((asked) =>
    provider.create(asked),
  );
  const codes = (await Promise.all(calls.map(rejection))).map(({ code }) => code);
  expect([codes, a.calls]).toEqual([["UNSUPPORTED", "UNSUPPORTED", "LIMIT_EXCEEDED"], []]);
  expect(() => failover([provider])).toThrow("two or more");
  expect(() => failover([provider, Promise.resolve(provider)])).toThrow("await it");
});

test("a name is not created while a provider cannot say, and is found while another hangs", async () => {
  const { a, b, provider } = twoClouds();
  a.on.find = refusing("PROVIDER_UNAVAILABLE", "unknown");
  await rejection(provider.getOrCreate({ name: "n" }));
  expect(b.count("create")).toBe(0);
  const { sandbox } = await b.provider().getOrCreate({ name: "n" });
  a.on.find = never;
  expect(await provider.getOrCreate({ name: "n" })).toMatchObject({ created: false, sandbox: { id: sandbox.id } });
});

test("racers that are sent to different providers end on one sandbox, which is set up once", async () => {
  const { a, b, open } = twoClouds();
  const bothUnderWay = () => vi.waitUntil(() => a.count("create") > 1 && b.count("create") > 0, { timeout: 30_000 });
  a.on.create = (proceed) => (a.count("create") === 1 ? refusing("ACCESS_DENIED")() : bothUnderWay().then(proceed));
  b.on.create = (proceed) => bothUnderWay().then(proceed);
  const onCreate = vi.fn();
  const results = await Promise.all([open(), open()].map((racer) => racer.getOrCreate({ name: "n" }, { onCreate })));
  expect(new Set(results.map(({ sandbox }) => sandbox.id)).size).toBe(1);
  expect([a.machines.size + b.machines.size, onCreate.mock.calls.length]).toEqual([1, 1]);
}, 60_000);

test("refs, ids and snapshots go to their maker, and a ref is replaced only once it is known gone", async () => {
  const both = { capabilities: ["list", "snapshots"] };
  const { a, b, provider } = twoClouds(both, both);
  const box = await b.provider().create();
  expect([provider.connect(box.ref).id, (await provider.get(box.id)).id]).toEqual([box.id, box.id]);
  const restored = await provider.create({ snapshot: await box.snapshot() });
  expect((await provider.list()).map(({ id }) => id)).toEqual([box.id, restored.id]);
  b.on.get = refusing("PROVIDER_UNAVAILABLE");
  await rejection(provider.getOrCreate({ ref: box.ref }));
  expect(a.count("create")).toBe(0);
  b.on.get = undefined;
  await provider.terminate(box.id);
  const { sandbox, created } = await provider.getOrCreate({ ref: box.ref });
  expect([created, a.machines.has(sandbox.id)]).toEqual([true, true]);
  const { ref } = await fakeBackend({ name: "c:three" }).provider().create();
  expect(() => provider.connect(ref)).toThrow(/c:three.*a:one.*b:two/);
});
