import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { elsewhere, failure, fakeBackend, never, rejection } from "../../test/fake-backend.ts";

afterEach(() => vi.unstubAllEnvs());

test("a caller waits past all of its budgets for a creator that is heard", async () => {
  const backend = fakeBackend();
  const budgets = { readyMs: 100, startMs: 100 };
  const other = await elsewhere(backend, { budgets });
  backend.on.identify = async (proceed) => ({ ...(await proceed()), creatorSilentMs: 0 });
  const waiting = [];
  const onCreate = async () => {
    waiting.push(other.getOrCreate({ name: "n" }));
    await sleep(1000);
  };
  const { sandbox } = await backend.provider().getOrCreate({ name: "n" }, { onCreate });
  expect(await waiting[0]).toMatchObject({ created: false, sandbox: { id: sandbox.id } });
});

test("an abort deletes the sandbox without waiting for the callback", async () => {
  const [backend, controller] = [fakeBackend(), new AbortController()];
  const onCreate = () => never(controller.abort());
  const error = await rejection(backend.provider().create({ onCreate, signal: controller.signal }));
  expect([error.code, error.effect, backend.machines.size]).toEqual(["ABORTED", "applied", 0]);
});

test("if the delete fails too, the error names the sandbox and keeps what was thrown", async () => {
  const [backend, thrown] = [fakeBackend(), new Error("no such package")];
  backend.on.delete = () => Promise.reject(failure("ACCESS_DENIED", "none"));
  const error = await rejection(backend.provider().create({ onCreate: () => Promise.reject(thrown) }));
  expect(error).toMatchObject({ sandboxId: [...backend.machines.keys()][0], cause: thrown });
});

test("a sandbox is reused only with the same onCreate", async () => {
  vi.stubEnv("SANDPORT_REUSE", "1");
  const provider = fakeBackend().provider();
  const ids = [];
  for (const onCreate of [() => "one", () => "one", () => "two"])
    ids.push((await provider.create({ reuse: true, onCreate })).id);
  expect(ids.map((id) => id === ids[0])).toEqual([true, true, false]);
});
