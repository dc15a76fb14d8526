import { describe, expect, test, vi } from "vitest";
import { failure, fakeBackend, never, rejection } from "../../test/fake-backend.ts";

const short = { budgets: { readyMs: 300, retryMs: 100, terminateMs: 100 } };
const lostReply = () => failure("PROVIDER_UNAVAILABLE", "unknown", { retryable: true });

describe.concurrent("create", () => {
  test("costs one call to the backend and one to the guest", async () => {
    const { provider, calls, events } = fakeBackend();
    await provider().create();
    expect(calls).toEqual(["create", "init"]);
    expect(events).toEqual([expect.objectContaining({ operation: "create", durationMs: expect.any(Number) })]);
  });

  test("says that it is ready only once the files are in place", async () => {
    const { provider, calls } = fakeBackend();
    await provider().create({ files: { a: "1" } });
    expect(calls).toEqual(["create", "init", "writeMany", "markReady"]);
  });

  test("does not count prepare against readyMs", async () => {
    const { provider, count, on } = fakeBackend({ prepare: () => new Promise((done) => setTimeout(done, 3100)) });
    on.init = (proceed) => (count("init") > 1 ? proceed() : Promise.reject(lostReply()));
    await expect(provider({ budgets: { readyMs: 3000 } }).create()).resolves.toHaveProperty("workdir");
  });

  test("sends again after a throttle, under the same token", async () => {
    const { provider, on, machines } = fakeBackend();
    const tokens = [];
    on.create = (proceed, { token }) =>
      tokens.push(token) > 1 ? proceed() : Promise.reject(failure("RATE_LIMITED", "none", { retryable: true }));
    await provider().create();
    expect([tokens[0], machines.size]).toEqual([tokens[1], 1]);
  });

  test("adopts one of the twins that a lost reply left, and touches no bystander", async () => {
    const { provider, on, machines, count } = fakeBackend();
    const bystander = await provider().create();
    on.create = async (proceed) => {
      await Promise.all([proceed(), proceed()]);
      throw lostReply();
    };
    const box = await provider().create();
    expect([...machines.keys()]).toEqual([bystander.id, box.id]);
    expect(count("create")).toBe(2);
  });

  test("is OUTCOME_UNKNOWN when its token never shows, and deletes a sandbox that comes after all", async () => {
    const { provider, on, machines, count } = fakeBackend();
    let deliver = () => {};
    on.create = (proceed) => new Promise((resolve) => (deliver = () => resolve(proceed())));
    const error = await rejection(provider(short).create());
    expect(error).toMatchObject({ code: "OUTCOME_UNKNOWN", effect: "unknown", retryable: false });
    deliver();
    await vi.waitFor(() => expect([count("delete"), machines.size]).toEqual([1, 0]), 30_000);
  });

  test.each([
    ["comes", (record) => record],
    ["never comes", never],
  ])("deletes what it made when it is aborted and the reply %s", async (_, reply) => {
    const { provider, on, machines, count } = fakeBackend();
    const controller = new AbortController();
    on.create = async (proceed) => {
      controller.abort();
      return reply(await proceed());
    };
    const error = await rejection(provider().create({ signal: controller.signal }));
    expect(error).toMatchObject({ code: "ABORTED", effect: "none" });
    expect([machines.size, count("delete")]).toEqual([0, 1]);
  });

  test("deletes what a driver's error says that it made", async () => {
    const { provider, on, machines } = fakeBackend();
    on.create = async (proceed) => {
      throw failure("LIMIT_EXCEEDED", "applied", { sandboxId: (await proceed()).id });
    };
    const error = await rejection(provider().create());
    expect([error.code, error.effect, error.sandboxId, machines.size]).toEqual([
      "LIMIT_EXCEEDED",
      "none",
      undefined,
      0,
    ]);
  });

  test("follows a try that hangs with another", async () => {
    const { provider, on, count } = fakeBackend();
    on.init = (proceed) => (count("init") > 1 ? proceed() : never());
    await expect(provider({ budgets: { requestMs: 100 } }).create()).resolves.toHaveProperty("workdir");
  });

  test("gives the last try's cause, and the id only if the delete fails too", async () => {
    const { provider, on, machines } = fakeBackend();
    on.init = () => Promise.reject(failure("PROVIDER_UNAVAILABLE", "unknown", { retryable: true, cause: "502" }));
    const cleaned = await rejection(provider(short).create());
    expect(cleaned).toMatchObject({ code: "SANDBOX_UNREACHABLE", cause: "502", effect: "none", retryable: true });
    expect([cleaned.sandboxId, machines.size]).toEqual([undefined, 0]);

    on.delete = () => Promise.reject(failure("ACCESS_DENIED", "none"));
    const left = await rejection(provider(short).create());
    expect(left).toMatchObject({ code: "SANDBOX_UNREACHABLE", effect: "applied", sandboxId: [...machines.keys()][0] });
  });

  test("never uses an id from the backend that could address something else", async () => {
    const { provider, on, calls } = fakeBackend();
    on.create = () => ({ id: "../other", state: "running" });
    await expect(provider(short).create()).rejects.toMatchObject({ effect: "unknown" });
    expect(new Set(calls)).toEqual(new Set(["create", "find"]));
  });
});

describe.concurrent("a start that the backend reports on", () => {
  /** The machine answers no call until `steps` have been seen, one for each look. */
  function starting(steps) {
    const backend = fakeBackend();
    const { on } = backend;
    on.create = async (proceed) => ({ ...(await proceed()), state: "starting" });
    on.get = async (proceed) => {
      const record = await proceed();
      return record && { ...record, ...(steps.length > 1 ? steps.shift() : steps[0]) };
    };
    on.init = (proceed) => (steps[0].state === "running" ? proceed() : Promise.reject(lostReply()));
    return backend;
  }
  const pulling = { state: "starting", progress: "Pulling the image." };

  test("fails at once with the record's reason, and leaves nothing", async () => {
    const { provider, machines } = starting([pulling, { failure: failure("NOT_FOUND", "none") }]);
    await expect(provider().create()).rejects.toMatchObject({ code: "NOT_FOUND", effect: "none" });
    expect(machines.size).toBe(0);
  });

  test("does not count a slow step against readyMs, and tells of each step once", async () => {
    const mounting = { state: "starting", progress: "Mounting." };
    const { provider, events } = starting([...Array(14).fill(pulling), mounting, { state: "running" }]);
    await provider({ budgets: { readyMs: 1500 } }).create();
    const told = events.filter(({ type }) => type === "progress").map(({ message }) => message);
    expect(told).toEqual([pulling.progress, mounting.progress]);
  });

  test("gives up after startMs, naming the step", async () => {
    const { provider, machines } = starting([pulling]);
    await expect(provider({ budgets: { startMs: 50 } }).create()).rejects.toThrow(/startMs \(50 ms\).*Pulling/);
    expect(machines.size).toBe(0);
  });
});
