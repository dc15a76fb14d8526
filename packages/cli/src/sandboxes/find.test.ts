import { startAwsEmulator, startGcpEmulator } from "@sandport/emulators";
import { aws } from "@sandport/provider-aws";
import { gcp } from "@sandport/provider-gcp";
import { afterAll, expect, test } from "vitest";
import { findId, findSandbox } from "./find.ts";

const cloud = await startGcpEmulator();
const provider = gcp(cloud.options);
const { signal } = new AbortController();
afterAll(() => Promise.all([provider.close(), cloud.close()]));

test("a name too long for a listing to show is found, even when its sandbox is silent", async () => {
  const name = "n".repeat(200);
  const { sandbox } = await provider.getOrCreate({ name });
  expect(await findId(provider, name, signal)).toBe(sandbox.id);

  await using impatient = gcp({ ...cloud.options, budgets: { retryMs: 200 } });
  cloud.inject("garble-reply", { operation: "execute", times: 1000 });
  const id = await findId(impatient, name, signal).finally(() => cloud.clearFaults());
  expect(id).toBe(sandbox.id);
});

test("of two sandboxes with one name, rm takes the one that exec uses", async () => {
  const { sandbox: first } = await provider.getOrCreate({ name: "twin" });
  const [listed] = (await provider.list()).filter(({ id }) => id === first.id);
  const twin = { ...listed, id: "later", createdAt: new Date(Date.now() + 1000) };
  const raced = { ...provider, list: async () => [listed, twin] };
  expect((await findSandbox(raced, "twin", signal)).id).toBe(first.id);
  expect(await findId(raced, "twin", signal)).toBe(first.id);
});

test("the start of an id is enough, and other text is no sandbox", async () => {
  const { id } = await provider.create();
  expect(await findId(provider, id.slice(0, -2), signal)).toBe(id);
  expect((await findSandbox(provider, id.slice(0, -2), signal)).id).toBe(id);
  expect(await findId(provider, "no such thing", signal)).toBeUndefined();
  await expect(findSandbox(provider, "no such thing", signal)).rejects.toThrow("There is no sandbox");
});

test("a provider that cannot list is asked by name, then by id", async () => {
  await using account = await startAwsEmulator({ runtime: "agent-runtime" });
  await using unlisted = aws(account.options);
  const { sandbox } = await unlisted.getOrCreate({ name: "my dev" });
  for (const key of ["my dev", sandbox.id]) {
    expect([await findId(unlisted, key, signal), (await findSandbox(unlisted, key, signal)).id]).toEqual([
      sandbox.id,
      sandbox.id,
    ]);
  }
  expect(await findId(unlisted, "no such thing", signal)).toBeUndefined();
});
