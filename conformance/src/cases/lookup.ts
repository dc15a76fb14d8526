import type { SandboxRecord } from "@sandport/core/driver";
import { expect } from "vitest";
import { ALWAYS, type Interceptor } from "../faults/wire.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh, until } from "../suite/checks.ts";
import { living } from "./creation.ts";
import { IMPATIENT } from "./delivery.ts";

/** Lays `change` over what the backend says of each sandbox. */
export const rewriting =
  (change: Partial<SandboxRecord>): Interceptor =>
  async (call) => {
    const reply = (await call.send()) as SandboxRecord | SandboxRecord[];
    return Array.isArray(reply) ? reply.map((record) => ({ ...record, ...change })) : { ...reply, ...change };
  };

export const LONG_AGO = { createdAt: new Date(0) };

export const lookupCases: readonly Case[] = [
  pin("L5", "get gives a working handle, and undefined once the sandbox is gone", async (t) => {
    const provider = t.provider();
    const { id, generation, workdir } = await provider.create();
    const found = await t.provider().get(id);
    expect(found).toMatchObject({ id, generation, workdir });
    await found?.terminate();
    expect([await provider.get(id), await provider.get({ name: t.unique() })]).toEqual([undefined, undefined]);
  }),
  ...(["unreachable", "hang"] as const).map((fault) =>
    pin("L5", `one that reads running but whose guest is silent (${fault}) is SANDBOX_UNREACHABLE`, async (t) => {
      const { id } = await t.box();
      t.wire.inject("identify", fault, ALWAYS);
      await failure(t.provider(IMPATIENT).get(id), "SANDBOX_UNREACHABLE");
      expect(t.wire.count("delete")).toBe(0);
    }),
  ),
  pin("L5", "one that reports no identity is SANDBOX_UNREACHABLE", { except: ["B5"] }, async (t) => {
    const { id } = await t.box();
    t.wire.inject("identify", "empty-reply", ALWAYS);
    await failure(t.provider(IMPATIENT).get(id), "SANDBOX_UNREACHABLE");
  }),
  pin("L5", "a denial or an outage is an error, never undefined", async (t) => {
    const { id } = await t.box();
    t.wire.inject("get find", "deny", { times: 2 });
    t.wire.inject("get", "drop-request", ALWAYS);
    const provider = t.provider(IMPATIENT);
    await failure(provider.get(id), "ACCESS_DENIED");
    await failure(provider.get({ name: "any" }), "ACCESS_DENIED");
    await failure(provider.get(id), "PROVIDER_UNAVAILABLE", { retryable: true });
  }),

  pin("L6", "by name, the first call creates and the next finds", async (t) => {
    const key = { name: t.unique() };
    const first = await t.provider().getOrCreate(key, { files: { mark: "first" } });
    const second = await t.provider().getOrCreate(key, { files: { mark: "second" } });
    expect([first.created, second.created, second.sandbox.id]).toEqual([true, false, first.sandbox.id]);
    expect(await second.sandbox.files.readText("mark")).toBe("first");
    await first.sandbox.terminate();
    const third = await t.provider().getOrCreate(key);
    expect([third.created, (await third.sandbox.run("cat mark")).ok]).toEqual([true, false]);
  }),
  pin("L6", "by ref, a live one is kept, and no ref or a gone one's creates", async (t) => {
    const provider = t.provider();
    const first = await provider.getOrCreate({ ref: null });
    const { ref, id } = first.sandbox;
    expect([first.created, await provider.getOrCreate({ ref })]).toMatchObject([
      true,
      { created: false, sandbox: { id } },
    ]);
    await first.sandbox.terminate();
    const second = await provider.getOrCreate({ ref });
    expect([second.created, await sh(second.sandbox, "echo up")]).toEqual([true, "up\n"]);
  }),
  pin("L6", "by ref, an unreachable one is replaced and not deleted", async (t) => {
    const { ref, id } = await t.box();
    t.wire.inject("identify", "unreachable", ALWAYS);
    const { sandbox, created } = await t.provider(IMPATIENT).getOrCreate({ ref });
    expect([created, sandbox.id === id, t.wire.count("delete")]).toEqual([true, false, 0]);
  }),
  pin("L6", "by name, an unreachable one is an error", async (t) => {
    const key = { name: t.unique() };
    await t.provider().getOrCreate(key);
    t.wire.inject("identify", "unreachable", ALWAYS);
    t.wire.inject("find", rewriting(LONG_AGO), ALWAYS);
    await failure(t.provider(IMPATIENT).getOrCreate(key), "SANDBOX_UNREACHABLE");
    expect([t.created.length, t.wire.count("delete")]).toEqual([1, 0]);
  }),
  pin("L6", "one that is starting is waited for", async (t) => {
    const { ref, id } = await t.box();
    t.wire.inject("get", rewriting({ state: "starting", createdAt: new Date() }), { times: 3 });
    expect(await t.provider().getOrCreate({ ref })).toMatchObject({ created: false, sandbox: { id } });
    expect(t.wire.hits).toBe(3);
  }),
  pin("L6", "none is handed out before its env, files and workload are in place", { except: ["B4"] }, async (t) => {
    const name = t.unique();
    const workload = { command: "sleep 1; cat a >b; echo $A >>b; echo up", waitFor: { log: "up" } };
    const input = { name, options: { env: { A: "env" }, files: { a: "file " }, workload } };
    const other = t.child(input, async (provider, { name, options }, report) => {
      report((await provider.getOrCreate({ name }, options)).sandbox.id);
    });
    const provider = t.provider();
    const seen = await until("it exists", () => provider.get({ name }).catch(() => undefined), 200_000);
    t.adopt(seen.id);
    const { sandbox, created } = await provider.getOrCreate({ name }, input.options);
    expect([created, await sh(sandbox, "cat b"), await other.next()]).toEqual([false, "file env\n", sandbox.id]);
  }),
  pin("L6", "a denial or an outage is never a reason to create", async (t) => {
    const { ref } = await t.box();
    const provider = t.provider(IMPATIENT);
    for (const [fault, code] of [
      ["deny", "ACCESS_DENIED"],
      ["drop-request", "PROVIDER_UNAVAILABLE"],
    ] as const) {
      t.wire.mend();
      t.wire.inject("get find", fault, ALWAYS);
      await failure(provider.getOrCreate({ ref }), code);
      await failure(provider.getOrCreate({ name: t.unique() }), code);
    }
    expect(t.wire.count("create")).toBe(0);
  }),

  pin("L7", "racing calls in one process get one sandbox, and one of them made it", async (t) => {
    const [key, a, b] = [{ name: t.unique() }, t.provider(), t.provider()];
    const results = await Promise.all([a, b, a, b, a].map((provider) => provider.getOrCreate(key)));
    expect(new Set(results.map(({ sandbox }) => sandbox.id)).size).toBe(1);
    expect([results.filter(({ created }) => created).length, (await living(t)).length]).toEqual([1, 1]);
    if (t.driver.place) expect(t.created).toHaveLength(1);
  }),
  pin("L7", "a race with another process ends on one sandbox, and deletes none handed out", async (t) => {
    const key = { name: t.unique() };
    let theirs = "";
    // The other process does all its work between this one's lookup and its create.
    t.wire.inject("prepare create", async (call) => {
      const other = t.child<typeof key, string>(key, async (provider, key, report) => {
        report((await provider.getOrCreate(key)).sandbox.ref);
      });
      theirs = await other.next();
      return call.send();
    });
    const provider = t.provider({ budgets: { requestMs: 200_000, readyMs: 200_000 } });
    const mine = await provider.getOrCreate(key);
    const oldest = provider.connect(theirs);
    t.adopt(oldest.id);
    expect(mine).toMatchObject({ created: false, sandbox: { id: oldest.id } });
    expect([await sh(oldest, "echo up"), await sh(mine.sandbox, "echo up")]).toEqual(["up\n", "up\n"]);
    expect((await t.provider().getOrCreate(key)).sandbox.id).toBe(oldest.id);
  }),

  pin("L8", "list shows this scope's sandboxes, with their names, and no others", { needs: ["list"] }, async (t) => {
    const [outsider, provider] = [await t.box(), t.provider({ scope: t.unique("scope") })];
    const { sandbox } = await provider.getOrCreate({ name: "named" });
    expect(await provider.list()).toMatchObject([{ id: sandbox.id, name: "named", state: "running" }]);
    const others = (await t.provider().list()).map(({ id }) => id);
    expect([others.includes(outsider.id), others.includes(sandbox.id)]).toEqual([true, false]);
    await sandbox.terminate();
    expect(await provider.list()).toEqual([]);
  }),
  pin("L8", "every page is read", { needs: ["list"] }, async (t) => {
    const provider = t.provider({ scope: t.unique("scope") });
    // One more than the smallest page of any backend. They need only exist, so their guests are not set up.
    t.wire.inject("init", async () => Promise.reject(new Error("left unfinished")), ALWAYS);
    t.wire.inject("delete", "deny", ALWAYS);
    for (let made = 0; made < 11; made++) await failure(provider.create(), "UNEXPECTED_RESPONSE");
    expect((await provider.list()).map(({ id }) => id).sort()).toEqual(t.created.toSorted());
  }),
  pin("L8", "a listing that fails is an error, not an empty list", { needs: ["list"] }, async (t) => {
    t.wire.inject("find", "drop-request", ALWAYS);
    await failure(t.provider(IMPATIENT).list(), "PROVIDER_UNAVAILABLE", { effect: "none" });
  }),
  pin("L8", "an unknown state lists as unknown, and is UNEXPECTED_RESPONSE on get", { needs: ["list"] }, async (t) => {
    const [{ id }, provider] = [await t.box(), t.provider()];
    t.wire.inject("get find", rewriting({ state: "unknown" }), ALWAYS);
    expect((await provider.list()).find((info) => info.id === id)?.state).toBe("unknown");
    await failure(provider.get(id), "UNEXPECTED_RESPONSE");
  }),
];
