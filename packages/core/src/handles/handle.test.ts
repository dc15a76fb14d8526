import { inspect } from "node:util";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test, vi } from "vitest";
import { failure, fakeBackend, never, rejection } from "../../test/fake-backend.ts";
import { encodeRef } from "../formats/ref.ts";
import { diagnostics, supports } from "../index.ts";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

test("an error repeats the backend's reason for a sandbox's end", async () => {
  const { provider, machines } = fakeBackend();
  const box = await provider().create();
  Object.assign(machines.get(box.id), { state: "terminated", endReason: "it ran out of memory" });
  await expect(box.info()).rejects.toThrow(`Sandbox ${box.id} is gone: it ran out of memory. Create another.`);
});

test("a method that the provider lacks is there, and says what works instead", async () => {
  const { provider, calls } = fakeBackend();
  const box = await provider().create();
  calls.length = 0;
  const attempts = [
    box.port(80),
    box.pause(),
    box.resume(),
    box.snapshot(),
    provider().list(),
    provider().deleteSnapshot(""),
  ];
  for (const error of await Promise.all(attempts.map(rejection))) {
    expect(error).toMatchObject({ code: "UNSUPPORTED", message: expect.stringMatching(/\(\) needs .* lacks\. \w+/) });
  }
  expect(calls).toEqual([]);
});

test("supports asks for every capability named, of a provider or a sandbox", async () => {
  const provider = fakeBackend({ capabilities: ["pause", "list"] }).provider();
  for (const subject of [provider, await provider.create()]) {
    expect([supports(subject, "pause", "list"), supports(subject, "pause", "ports")]).toEqual([true, false]);
  }
  expect(() => supports(provider.create(), "pause")).toThrow(/await/);
});

test("a handle found while paused learns its generation when it resumes", async () => {
  const { provider, count } = fakeBackend({ capabilities: ["pause"] });
  const box = await provider().create();
  await box.pause();
  const found = await provider().get(box.id);
  expect([count("resume"), (await found.info()).state]).toEqual([0, "paused"]);
  await expect(found.files.mkdir("a")).rejects.toMatchObject({ code: "SANDBOX_PAUSED" });
  expect(() => found.ref).toThrow(/resume/);
  await found.resume();
  await found.files.mkdir("a");
  expect(found.generation).toBe(box.generation);
});

test("a resume that brings back another machine is SANDBOX_GONE", async () => {
  const { provider, machines } = fakeBackend({ capabilities: ["pause"] });
  const box = await provider().create();
  await box.pause();
  machines.get(box.id).identity = "blank";
  await expect(box.resume()).rejects.toMatchObject({ code: "SANDBOX_GONE" });
});

test("pause and port refuse a machine that was replaced, and leave it alone", async () => {
  const { provider, machines, count } = fakeBackend({ capabilities: ["pause", "ports"] });
  const box = await provider().create({ ports: [80] });
  machines.get(box.id).identity = "replaced";
  for (const error of await Promise.all([box.pause(), box.port(80)].map(rejection))) {
    expect(error).toMatchObject({ code: "SANDBOX_GONE", effect: "none" });
  }
  expect(count("pause")).toBe(0);
});

test.each(["SANDBOX_UNREACHABLE", "PROVIDER_UNAVAILABLE"])(
  "%s from the guest fails no info, port or pause",
  async (code) => {
    const { provider, on } = fakeBackend({ capabilities: ["pause", "ports"] });
    const box = await provider().create({ ports: [80] });
    on.identify = () => Promise.reject(failure(code, "unknown", { retryable: true }));
    expect([(await box.info()).state, (await box.port(80)).port]).toEqual(["running", 4000]);
    await box.pause();
    await expect(box.port(80)).rejects.toMatchObject({ code: "SANDBOX_PAUSED" });
  },
);

test("a snapshot whose reply is lost is not taken again", async () => {
  const { provider, on, count } = fakeBackend({ capabilities: ["snapshots"] });
  on.snapshot = () => Promise.reject(failure("PROVIDER_UNAVAILABLE", "unknown", { retryable: true }));
  const error = await rejection((await provider().create()).snapshot());
  expect([error.code, error.retryable, count("snapshot")]).toEqual(["OUTCOME_UNKNOWN", false, 1]);
});

test("terminate is an error while the backend still shows the sandbox", async () => {
  const { provider, on } = fakeBackend();
  const box = await provider({ budgets: { terminateMs: 50 } }).create();
  on.delete = () => Promise.reject(failure("NOT_FOUND", "none"));
  await expect(box.terminate()).rejects.toThrow(/may still be running/);
});

test("a ref given as an id is refused, not taken for a sandbox that is gone", async () => {
  const provider = fakeBackend().provider();
  const ref = encodeRef(provider.name, { id: "a", generation: "g", expiresAt: new Date(), workdir: "/" });
  for (const error of await Promise.all([provider.get(ref), provider.terminate(ref)].map(rejection))) {
    expect(error).toMatchObject({ code: "INVALID_INPUT", message: expect.stringContaining("connect") });
  }
});

test("disposal ends only a sandbox from create, and only once", async () => {
  const { provider, count } = fakeBackend();
  const shared = provider();
  const box = await shared.create();
  for (const other of [shared.connect(box.ref), await shared.get(box.id)]) await other[Symbol.asyncDispose]();
  expect(count("delete")).toBe(0);
  await box[Symbol.asyncDispose]();
  await box[Symbol.asyncDispose]();
  expect(count("delete")).toBe(1);
});

test("a handle shows none of its env when it is logged", async () => {
  const box = await fakeBackend()
    .provider()
    .create({ env: { TOKEN: "hunter2" } });
  const shown = inspect(box, { depth: 10, showHidden: true }) + JSON.stringify(box);
  expect(shown).toContain(box.id);
  expect(shown).not.toContain("hunter2");
});

test("diagnostics reports a sandbox until it is terminated or let go", async () => {
  const { provider, machines } = fakeBackend({ capabilities: ["ports"] });
  const box = await provider().create({ ports: [80] });
  Object.assign(machines.get(box.id), { image: "alpine", ports: [80] });
  expect(await diagnostics()).toContain(
    `Sandbox ${box.id} (fake:memory)\n  image: alpine\n  state: running\n  ports: 80 -> 127.0.0.1:4000\n  workload: none`,
  );
  const { sandbox: named } = await provider().getOrCreate({ name: "a" });
  await named[Symbol.asyncDispose]();
  await provider().terminate(box.id);
  expect(await diagnostics()).not.toContain(named.id);
  expect(await diagnostics()).not.toContain(box.id);
});

test("diagnostics stops asking a guest that it has given up on", async () => {
  const { provider, on } = fakeBackend();
  await using _ = await provider({ budgets: { requestMs: 50 } }).create();
  const signals = [];
  on.read = (_proceed, _job, _from, _plan, signal) => signals.push(signal) && never();
  expect(await diagnostics()).toContain("workload: unavailable");
  expect(signals.map((signal) => signal?.aborted)).toEqual([true]);
});

test.each([
  ["container", undefined, false],
  ["container", "any", true],
  ["namespaces", undefined, true],
  ["namespaces", "outward", false],
])("with %s and portsReach %s, a server on loopback counts: %s", async (isolation, portsReach, counts) => {
  const { provider, on } = fakeBackend({ capabilities: ["ports"], traits: { isolation }, portsReach });
  on.read = () => ({ pieces: [], next: { stdout: 0, stderr: 0 } });
  const box = await provider().create({ ports: [80] });
  const waiting = box.job("server").waitFor({ port: 80, timeoutMs: 1 });
  await (counts ? waiting : expect(waiting).rejects.toThrow(/bind it to 0.0.0.0/));
});

test("a failed wait does not take output that it could not read for none", async () => {
  const { provider, on, count } = fakeBackend();
  const box = await provider().create();
  const page = { pieces: [], next: { stdout: 0, stderr: 0 }, end: { status: "exited", exitCode: 1 } };
  on.read = () => (count("read") === 1 ? page : Promise.reject(failure("ACCESS_DENIED", "none")));
  await expect(box.job("server").waitFor({ log: "up" })).rejects.toMatchObject({
    code: "WAIT_FAILED",
    message: expect.stringMatching(/code 1\. Its output could not be read/),
  });
});

test("handles share one channel, which is closed once nothing uses it", async () => {
  const limits = { scriptBytes: 65_536, replyBytes: 65_536, binaryReplies: true, callMs: 1000, concurrentCalls: 4 };
  const open = [];
  const channel = (id) => open.push(id) && { limits, close: async () => void open.splice(open.indexOf(id), 1) };
  const provider = fakeBackend({ guest: undefined, channel }).provider();
  expect(open).toEqual([]);
  const connect = (id) =>
    provider.connect(encodeRef(provider.name, { id, generation: "g", expiresAt: new Date(), workdir: "/" }));
  const kept = connect("kept").files;
  for (const id of ["kept", "dropped", "dropped"]) connect(id);
  expect(open).toEqual(["kept", "dropped"]);
  await vi.waitFor(() => {
    collectGarbage();
    expect(open).toEqual(["kept"]);
  }, 30_000);
  await provider.close();
  expect([open, typeof kept.read]).toEqual([[], "function"]);
});
