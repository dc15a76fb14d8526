import { describe, expect, test, vi } from "vitest";
import { elsewhere, failure, fakeBackend, never, rejection } from "../../test/fake-backend.ts";

const short = { budgets: { readyMs: 300, retryMs: 50 } };
const key = { name: "thread" };
const silent = () => Promise.reject(failure("SANDBOX_UNREACHABLE", "unknown", { retryable: true }));
const longAgo = new Date(0);

describe("by name", () => {
  test("calls in one process make one sandbox, even through two providers", async () => {
    const { provider, count } = fakeBackend({ place: async () => "here" });
    const [first, second] = [provider(), provider()];
    const results = await Promise.all([first, first, second, second].map((one) => one.getOrCreate(key)));
    expect(new Set(results.map(({ sandbox }) => sandbox.ref)).size).toBe(1);
    expect([results.filter(({ created }) => created).length, count("create")]).toEqual([1, 1]);
  });

  test("one caller's abort is not another's", async () => {
    const { provider, on, count } = fakeBackend();
    const shared = provider();
    const controller = new AbortController();
    on.find = (proceed) => (count("find") > 1 ? proceed() : never());
    const aborted = rejection(shared.getOrCreate(key, { signal: controller.signal }));
    const patient = shared.getOrCreate(key);
    await vi.waitUntil(() => count("find") === 1, 30_000);
    controller.abort();
    expect([(await aborted).code, (await patient).created]).toEqual(["ABORTED", true]);
  });

  test("the oldest that answers is chosen, and none is deleted", async () => {
    const { provider, machines, add } = fakeBackend();
    const { sandbox } = await provider().getOrCreate(key);
    const { label, identity } = machines.get(sandbox.id);
    add({ label, identity: "replaced", createdAt: longAgo });
    const older = add({ label, identity, createdAt: new Date(1) });
    expect((await provider().getOrCreate(key)).sandbox.id).toBe(older.id);
    expect(machines.size).toBe(3);
  });

  test("an atomic name is taken from a holder whose machine was replaced", async () => {
    const { provider, machines } = fakeBackend({ traits: { atomicNames: true } });
    const dead = (await provider().getOrCreate(key)).sandbox;
    Object.assign(machines.get(dead.id), { identity: "replaced", createdAt: longAgo });
    expect(await provider().get(key)).toBeUndefined();
    const { sandbox, created } = await provider().getOrCreate(key);
    expect([created, ...machines.keys()]).toEqual([true, sandbox.id]);
  });

  test("a young blank holder is starting: get says so, and getOrCreate waits", async () => {
    const { provider, machines, count } = fakeBackend();
    const machine = machines.get((await provider().getOrCreate(key)).sandbox.id);
    const { identity } = machine;
    machine.identity = "blank";
    await expect(provider().get(key)).rejects.toMatchObject({ code: "SANDBOX_UNREACHABLE", retryable: true });
    const waiting = provider().getOrCreate(key);
    await vi.waitUntil(() => count("identify") > 3, 30_000);
    machine.identity = identity;
    expect((await waiting).created).toBe(false);
  });

  test.each([{ state: "starting" }, { identity: "blank" }, { identity: "replaced" }])(
    "an old holder that a snapshot is restarting (%j) is waited for, not deleted",
    async (midway) => {
      const traits = { atomicNames: true, snapshotRestartsWorkload: true };
      const { provider, machines, count } = fakeBackend({ traits, boot: async () => {} });
      const machine = machines.get((await provider().getOrCreate(key)).sandbox.id);
      const { state, identity } = machine;
      Object.assign(machine, { createdAt: longAgo, ...midway });
      await expect(provider().get(key)).rejects.toMatchObject({ code: "SANDBOX_UNREACHABLE" });
      const waiting = provider().getOrCreate(key);
      await vi.waitUntil(() => count("get") > 1, 30_000);
      Object.assign(machine, { state, identity });
      expect([(await waiting).created, count("delete")]).toEqual([false, 0]);
    },
  );

  test.each([
    ["another place", async () => "there"],
    ["no known place", undefined],
  ])("a provider that hangs does not hold up one with %s", async (_, place) => {
    const [stuck, sound] = [fakeBackend({ place: place && (async () => "here") }), fakeBackend({ place })];
    const controller = new AbortController();
    stuck.on.find = never;
    const hanging = rejection(stuck.provider().getOrCreate(key, { signal: controller.signal }));
    await vi.waitUntil(() => stuck.count("find") === 1, 30_000);
    expect((await sound.provider().getOrCreate(key)).created).toBe(true);
    controller.abort();
    expect((await hanging).code).toBe("ABORTED");
  });

  test("a caller waits for another's attempt only within its budgets", async () => {
    const shared = fakeBackend({ prepare: never }).provider({ budgets: { readyMs: 50, startMs: 50 } });
    const controller = new AbortController();
    const first = rejection(shared.getOrCreate(key, { signal: controller.signal }));
    await expect(shared.getOrCreate(key)).rejects.toMatchObject({ effect: "none", retryable: true });
    controller.abort();
    await first;
  });

  test("a create that a relay repeats does not lose its name to itself", async () => {
    const { provider, on, machines } = fakeBackend({ traits: { atomicNames: true } });
    on.create = (proceed) => proceed().then(proceed);
    expect([(await provider().getOrCreate(key)).created, machines.size]).toEqual([true, 1]);
  });
});

describe("by ref", () => {
  test("a silent sandbox is replaced and left alone, but a silent API is no reason to create", async () => {
    const { provider, on, machines } = fakeBackend();
    const { ref } = await provider().create();
    on.identify = silent;
    expect([(await provider(short).getOrCreate({ ref })).created, machines.size]).toEqual([true, 2]);
    on.identify = () => {
      on.get = never;
      return never();
    };
    const error = await rejection(provider({ budgets: { requestMs: 20, retryMs: 20 } }).getOrCreate({ ref }));
    expect([error.code, machines.size]).toEqual(["PROVIDER_UNAVAILABLE", 2]);
  });

  test.each([{}, { name: "a", ref: "b" }, { name: undefined }, { name: "" }, "a"])("%j is no key", async (bad) => {
    await expect(fakeBackend().provider().getOrCreate(bad)).rejects.toMatchObject({ code: "INVALID_INPUT" });
  });
});

describe("where any call boots a machine", () => {
  const booting = () =>
    fakeBackend({ traits: { atomicNames: true }, bootsOnCall: { idComesFromName: (id) => id.startsWith("named-") } });

  test("a lookup stops the blank machine that it booted, unless a name may be about to use it", async () => {
    const { provider, machines } = booting();
    expect([await provider().get("some-id"), machines.size]).toEqual([undefined, 0]);
    expect([await provider().get(key), machines.size]).toEqual([undefined, 1]);
  });

  test("the first init wins a race, and the loser waits for its files and deletes nothing", async () => {
    const backend = booting();
    const { on, count } = backend;
    const racers = [await elsewhere(backend), await elsewhere(backend)];
    on.init = (proceed) => vi.waitUntil(() => count("init") === 2, 30_000).then(proceed);
    on.writeMany = () => vi.waitUntil(() => count("identify") > 3, 30_000);
    const race = racers.map(async (racer) => {
      const { created } = await racer.getOrCreate(key, { files: { a: "1" } });
      return [created, count("markReady")];
    });
    expect((await Promise.all(race)).sort()).toEqual([
      [false, 1],
      [true, 1],
    ]);
    expect([count("writeMany"), count("delete")]).toEqual([1, 0]);
  });

  test("terminate does not look afterwards", async () => {
    const { provider, calls } = booting();
    await (await provider().create()).terminate();
    expect(calls).toEqual(["create", "init", "delete"]);
  });
});
