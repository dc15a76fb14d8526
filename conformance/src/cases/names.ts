import { setImmediate as nextTurn } from "node:timers/promises";
import type { SandboxRecord } from "@sandport/core/driver";
import { expect } from "vitest";
import { ALWAYS } from "../faults/wire.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh, until } from "../suite/checks.ts";
import { inPlace } from "../suite/in-place.ts";
import { patiently } from "../suite/patience.ts";
import type { Trial } from "../suite/trial.ts";
import { living } from "./creation.ts";
import { IMPATIENT } from "./delivery.ts";
import { rewriting } from "./lookup.ts";

/** Short enough to wait out, and long enough for a create on a loaded machine. */
const READY_MS = patiently(16_000);
const SOON = { budgets: { readyMs: READY_MS } };
const PATIENT = { budgets: { requestMs: 200_000, readyMs: 200_000 } };

/** But for the one that an engine with no limit on processes gives at any create. */
const warnings = (t: Trial): string[] =>
  t.events.flatMap(({ type, message }) => (type === "warning" && !message.includes("pids cgroup") ? [message] : []));

/** From now on the backend says that every sandbox is older than `readyMs`. */
function age(t: Trial): void {
  t.wire.inject("find", rewriting({ createdAt: new Date(Date.now() - 2 * READY_MS) }), ALWAYS);
}

export const nameCases: readonly Case[] = [
  pin("R1", "creators that all found the name free end on one sandbox", async (t) => {
    const key = { name: t.unique() };
    // In places of their own they share nothing, as other processes would not.
    const racers = ["a", "b", "c"].map((place) => inPlace(t, place, PATIENT));
    t.wire.inject(
      "create",
      (call) => until("all have looked", () => t.wire.count("create") >= racers.length).then(() => call.send()),
      { times: racers.length },
    );
    const results = await Promise.all(racers.map((racer) => racer.getOrCreate(key, { files: { mark: "text" } })));
    const ids = [...new Set(results.map(({ sandbox }) => sandbox.id))];
    expect(ids.length, "the sandboxes handed out").toBe(1);
    expect(results.filter(({ created }) => created)).toHaveLength(1);
    // B4: the plain agent cannot hold others off, so a loser may be in use and is left to its lifetime.
    if (!t.driver.channel) return;
    expect(await living(t)).toEqual(ids);
    const runs = results.map(({ sandbox }) => sandbox.run("echo >>mark; cat mark", { idempotencyKey: "once" }));
    expect((await Promise.all(runs)).map(({ stdout }) => stdout)).toEqual(Array(racers.length).fill("text\n"));
  }),
  pin("R1", "two holders that a listing hid from each other raise a warning, and both stay", async (t) => {
    const [key, provider] = [{ name: t.unique() }, t.provider()];
    const { id } = (await provider.getOrCreate(key)).sandbox;
    if (provider.traits.atomicNames) {
      t.wire.inject("find", async () => []);
      expect([(await provider.getOrCreate(key)).sandbox.id, warnings(t)]).toEqual([id, []]);
      return;
    }
    t.wire.inject(
      "find",
      async (call) => ((await call.send()) as SandboxRecord[]).filter((one) => one.id !== id),
      ALWAYS,
    );
    const twin = (await provider.getOrCreate(key)).sandbox;
    t.wire.mend();
    // The other holder is asked only briefly, so that a silent one delays nobody.
    await until("it has answered in time", async () => {
      expect((await provider.getOrCreate(key)).sandbox.id).toBe(id);
      return warnings(t).length > 0;
    });
    expect([warnings(t), await living(t)]).toEqual([[expect.stringContaining(twin.id)], [id, twin.id]]);
  }),

  pin("R2", "a provider that hangs on a name does not hold up one that looks elsewhere", async (t) => {
    const [key, controller] = [{ name: t.unique() }, new AbortController()];
    t.wire.inject("find", "hang");
    const stuck = inPlace(t, "a", PATIENT).getOrCreate(key, { signal: controller.signal });
    await until("it hangs", () => t.wire.hits === 1);
    expect(await inPlace(t, "b").getOrCreate(key)).toMatchObject({ created: true });
    controller.abort();
    await failure(stuck, "ABORTED");
  }),
  pin("R2", "callers that wait on one attempt share its failure", async (t) => {
    const [key, provider] = [{ name: t.unique() }, t.provider()];
    await provider.get(key);
    t.wire.inject("find", () => nextTurn().then(() => Promise.reject(new Error("broken"))), ALWAYS);
    await Promise.all([1, 2, 3, 4].map(() => failure(provider.getOrCreate(key), "UNEXPECTED_RESPONSE")));
    expect(t.wire.hits).toBe(1);
  }),
  pin("R2", "a name whose creator was killed during set-up is taken over", { except: ["B4"] }, async (t) => {
    const key = { name: t.unique() };
    const creator = t.child(key, (provider, key) =>
      provider.getOrCreate(key, { workload: { command: "touch half; sleep 600", waitFor: { log: "never" } } }),
    );
    const provider = t.provider(SOON);
    const half = await until("it exists", () => provider.get(key).catch(() => undefined), 200_000);
    t.adopt(half.id);
    await until("its workload runs", () => half.files.stat("half"));
    await creator.kill();
    const { sandbox, created } = await provider.getOrCreate(key);
    expect([created, await sandbox.files.stat("half"), await living(t)]).toEqual([true, undefined, [sandbox.id]]);
  }),
  pin("R2", "a name whose creator never reached the guest is taken over", { except: ["B4"] }, async (t) => {
    const key = { name: t.unique() };
    t.wire.inject("init delete", "deny", ALWAYS);
    await failure(t.provider().getOrCreate(key), "ACCESS_DENIED");
    t.wire.mend();
    age(t);
    const { sandbox, created } = await t.provider(SOON).getOrCreate(key, { env: { A: "env" }, files: { a: "file " } });
    expect([created, await sh(sandbox, "cat a; echo $A"), await living(t)]).toEqual([true, "file env\n", [sandbox.id]]);
  }),
  pin("R2", "a creator that is slow but alive keeps its name", { except: ["B4"] }, async (t) => {
    const key = { name: t.unique() };
    // The slowness is what is tested, so it has to be waited out.
    const workload = { command: `sleep ${READY_MS / 1000}; echo up`, waitFor: { log: "up", timeoutMs: 200_000 } };
    const slow = inPlace(t, "a").getOrCreate(key, { workload });
    await until("its workload starts", () => t.wire.count("start") > 0, 200_000);
    const calls = [slow, inPlace(t, "b", SOON).getOrCreate(key, { workload })];
    await Promise.allSettled(calls);
    expect(t.wire.count("delete"), "the deletes").toBe(0);
    const [made, adopted] = await Promise.all(calls);
    expect([adopted?.created, adopted?.sandbox.generation]).toEqual([false, made?.sandbox.generation]);
  }),

  pin(
    "R4",
    "a named sandbox that lost its records is set up again, with its files",
    { except: ["A2", "B"] },
    async (t) => {
      const [key, options] = [{ name: t.unique() }, { env: { A: "env" }, files: { kept: "first", removed: "again " } }];
      const provider = t.provider({ budgets: { ...IMPATIENT.budgets, ...SOON.budgets } });
      const old = (await t.provider().getOrCreate(key, options)).sandbox;
      const folder = `.sandport-${provider.name.replace(/\W/g, "-")}`;
      await sh(old, "printf 'edited ' >kept; rm removed");
      await provider
        .connect(old.ref)
        .start(`until rm -rf /var/tmp/${folder} /tmp/${folder}; do :; done`)
        .catch(() => "its reply may go with the records");
      age(t);
      const isLost = (error: Error): boolean => error.message.includes("records");
      await until("get says so", () => provider.get(key).then(() => false, isLost));
      await failure(provider.get(key), "SANDBOX_UNREACHABLE", { sandboxId: old.id });

      const { sandbox, created } = await t.provider(SOON).getOrCreate(key, options);
      expect([created, sandbox.id, t.wire.count("delete")]).toEqual([false, old.id, 0]);
      expect(await sh(sandbox, "cat kept removed; echo $A")).toBe("edited again env\n");
      expect(warnings(t)).toEqual([expect.stringContaining("idempotency key")]);
      await failure(old.run("true"), "SANDBOX_GONE");
    },
  ),
];
