import { describe, expect, test, vi } from "vitest";
import { elsewhere, failure, fakeBackend, rejection } from "../../test/fake-backend.ts";

const key = { name: "thread" };
const short = { budgets: { readyMs: 300, retryMs: 50 } };
const longAgo = new Date(0);
const warnings = ({ events }) => events.filter(({ type }) => type === "warning").map(({ message }) => message);
const until = (condition) => vi.waitUntil(condition, 30_000);

describe("a race without atomic names", () => {
  test("the older gives way to a younger that was handed out before the older was listed", async () => {
    const backend = fakeBackend();
    const { on, machines } = backend;
    const other = await elsewhere(backend);
    let theirs: { sandbox: { id: string } };
    on.create = async (proceed) => {
      on.create = undefined;
      theirs = await other.getOrCreate(key);
      return Object.assign(await proceed(), { createdAt: new Date(Date.now() - 5000) });
    };
    const mine = await backend.provider().getOrCreate(key, { files: { a: "1" } });
    expect([mine.created, mine.sandbox.id, backend.count("writeMany")]).toEqual([false, theirs.sandbox.id, 0]);
    expect([...machines.keys()]).toEqual([theirs.sandbox.id]);
  });

  test("creators wait for a lagging listing to show their own sandboxes", async () => {
    const backend = fakeBackend();
    const { on, count, machines } = backend;
    const racers = [await elsewhere(backend), await elsewhere(backend), await elsewhere(backend)];
    on.find = (proceed) => (count("find") > 12 ? proceed() : []);
    const results = await Promise.all(racers.map((racer) => racer.getOrCreate(key)));
    expect([count("create"), machines.size]).toEqual([3, 1]);
    expect(results.map(({ sandbox }) => sandbox.id)).toEqual(Array(3).fill([...machines.keys()][0]));
  });

  test("a creator that cannot look again hands out nothing", async () => {
    const { provider, on, count, machines } = fakeBackend();
    on.find = (proceed) => (count("find") > 1 ? Promise.reject(failure("ACCESS_DENIED", "none")) : proceed());
    expect([(await rejection(provider().getOrCreate(key))).code, machines.size]).toEqual(["ACCESS_DENIED", 0]);
  });
});

describe("a half finished sandbox", () => {
  async function halfFinished(change, parts) {
    const backend = fakeBackend(parts);
    const machine = backend.machines.get((await backend.provider().getOrCreate(key)).sandbox.id);
    Object.assign(machine.identity, { ready: false, ...change });
    return { ...backend, machine };
  }

  test("is replaced once its creator is silent", async () => {
    const backend = await halfFinished({ creatorSilentMs: 45_000 });
    const { sandbox, created } = await backend.provider().getOrCreate(key);
    expect([created, [...backend.machines.keys()]]).toEqual([true, [sandbox.id]]);
    expect(warnings(backend)).toEqual([expect.stringContaining("creator died")]);
  });

  test("is left to a creator that is heard, however old it is and however short the budget", async () => {
    const { provider, machine, count } = await halfFinished({ creatorSilentMs: 2500 });
    machine.createdAt = longAgo;
    const error = await rejection(provider(short).getOrCreate(key));
    expect([error.code, error.retryable, count("delete")]).toEqual(["SANDBOX_UNREACHABLE", true, 0]);
  });

  test("is judged by its age if its guest keeps no heartbeat", async () => {
    const { provider, machine, count } = await halfFinished({});
    const waiting = provider().getOrCreate(key);
    await until(() => count("identify") > 3);
    expect(count("delete")).toBe(0);
    machine.createdAt = longAgo;
    expect([(await waiting).created, count("delete")]).toEqual([true, 1]);
  });

  test("is never deleted if it had been in use before", async () => {
    const { provider, machine, count } = await halfFinished({ creatorSilentMs: 45_000, token: "of-a-later-init" });
    const { sandbox } = await provider().getOrCreate(key);
    expect([sandbox.id, machine.identity.ready, count("delete")]).toEqual([machine.id, true, 0]);
  });

  test("is deleted by only one caller where its successor gets the same id", async () => {
    const parts = { traits: { atomicNames: true }, bootsOnCall: { idComesFromName: () => true } };
    const backend = await halfFinished({ creatorSilentMs: 45_000 }, parts);
    const racers = [await elsewhere(backend), await elsewhere(backend)];
    const results = await Promise.all(racers.map((racer) => racer.getOrCreate(key)));
    expect([backend.count("delete"), new Set(results.map(({ sandbox }) => sandbox.generation)).size]).toEqual([1, 1]);
  });

  test("gets a heartbeat for as long as its set-up takes", async () => {
    const { provider, on, count } = fakeBackend();
    on.writeMany = () => until(() => count("noteSetUp") > 0);
    expect((await provider().getOrCreate(key, { files: { a: "1" } })).created).toBe(true);
  });

  test("is not deleted by a creator that wakes to find it taken over", async () => {
    const backend = fakeBackend({ traits: { atomicNames: true } });
    const other = await elsewhere(backend, short);
    backend.on.init = async () => {
      backend.on.init = undefined;
      await other.getOrCreate(key);
      throw failure("UNEXPECTED_RESPONSE", "unknown");
    };
    expect([(await backend.provider().getOrCreate(key)).created, backend.count("delete")]).toEqual([false, 0]);
  });
});
