import { setTimeout as delay } from "node:timers/promises";
import { inspect } from "node:util";
import type { SandboxRecord } from "@sandport/core/driver";
import { expect } from "vitest";
import { BACKEND_WORDS, faults } from "../faults/faults.ts";
import { ALWAYS, type Call } from "../faults/wire.ts";
import type { AnySandbox } from "../suite/backend.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh, until } from "../suite/checks.ts";
import { patiently } from "../suite/patience.ts";
import type { Trial } from "../suite/trial.ts";

const SOON_OUT_OF_TIME = { budgets: { readyMs: 1500 } };

/** Answers the next create with a machine made beforehand, so that a short readyMs is spent on asking the guest alone. */
async function madeBeforehand(t: Trial): Promise<string> {
  const { id } = await t.provider().create();
  t.wire.inject("create", async () => ({ id, state: "running" }));
  return id;
}

/** Those of the case's sandboxes that the backend still has. */
export async function living(t: Trial): Promise<string[]> {
  const ids = [...new Set(t.created)];
  const alive = await Promise.all(ids.map((id) => t.exists(id)));
  return ids.filter((_, index) => alive[index]);
}

/** On a loaded machine a short life may be over before create is, so this tries longer ones. */
export async function shortLived(t: Trial, ttlMs = 4001): Promise<{ box: AnySandbox; ttlMs: number }> {
  const provider = t.provider({ budgets: { readyMs: ttlMs } });
  try {
    const box = await provider.create({ ttlMs });
    await provider.close();
    return { box, ttlMs };
  } catch (error) {
    if (ttlMs > 60_000) throw error;
    return shortLived(t, ttlMs * 3);
  }
}

export const lifetimeCases: readonly Case[] = [
  pin("L4", "the sandbox ends at its ttlMs with no client, and not before", { except: ["A1"] }, async (t) => {
    const began = Date.now();
    const { box, ttlMs } = await shortLived(t);
    expect(Number(box.expiresAt)).toBeGreaterThanOrEqual(began + ttlMs - 1000);
    expect(Number(box.expiresAt)).toBeLessThanOrEqual(Date.now() + ttlMs + 60_000);
    await delay(began + ttlMs - 1500 - Date.now());
    if (!(await t.exists(box.id))) expect(Date.now(), "when it was seen gone").toBeGreaterThan(began + ttlMs - 1000);
    await delay(Number(box.expiresAt) - Date.now());
    await until("it has ended", async () => !(await t.exists(box.id)));
    await failure(t.provider().connect(box.ref).run("true"), "SANDBOX_GONE");
  }),
  pin("L4", "the maxTtlMs option cuts a lifetime, as expiresAt shows", async (t) => {
    const began = Date.now();
    const box = await t.provider({ maxTtlMs: 300_000 }).create({ ttlMs: 3_600_000 });
    expect(t.wire.recorded("create")).toMatchObject([{ input: { ttlMs: 300_000 } }]);
    expect(Number(box.expiresAt)).toBeGreaterThan(began + 295_000);
    expect(Number(box.expiresAt)).toBeLessThan(Date.now() + 305_000);
  }),
  pin("L4", "more than the backend grants is refused before any request", async (t) => {
    const provider = t.provider();
    const error = await failure(provider.create({ ttlMs: provider.traits.maxTtlMs + 1 }), "LIMIT_EXCEEDED");
    expect([error.message.includes("ttlMs"), t.wire.calls]).toEqual([true, []]);
  }),
];

export const creationCases: readonly Case[] = [
  pin("L1", "create resolves only once the guest has answered, and asks again after a refusal", async (t) => {
    for (const fault of ["unreachable", "throttle", "drop-reply"] as const) t.wire.inject("init", fault);
    const box = await t.provider().create();
    expect(t.wire.hits).toBe(3);
    expect(t.wire.count("init")).toBeGreaterThan(3);
    expect(await sh(box, "pwd")).toBe(`${box.workdir}\n`);
    expect(await box.info()).toMatchObject({ id: box.id, state: "running" });
  }),
  pin("L1", "a late duplicate of the first init does not reset the sandbox", { except: ["B"] }, async (t) => {
    t.wire.inject("init", "duplicate-request");
    const box = await t.provider().create({ files: { "a/b": "text" } });
    const job = await box.start("read -r _; cat a/b", { openStdin: true });
    await t.wire.deliver("init");
    await job.closeStdin();
    expect(await job.wait()).toMatchObject({ ok: true, stdout: "text" });
  }),

  pin("L2", "a create that fails deletes what it made, once", async (t) => {
    t.wire.inject("init", "deny", ALWAYS);
    await failure(t.provider().create(), "ACCESS_DENIED");
    expect([t.created.length, t.wire.count("delete"), await living(t)]).toEqual([1, 1, []]);
  }),
  pin("L2", "a guest that never answers is SANDBOX_UNREACHABLE, with the last try's cause", async (t) => {
    await madeBeforehand(t);
    t.wire.inject("init", "unreachable", ALWAYS);
    const error = await failure(t.provider(SOON_OUT_OF_TIME).create(), "SANDBOX_UNREACHABLE");
    expect(inspect(error, { depth: null })).toContain(BACKEND_WORDS);
    expect([t.wire.count("delete"), await living(t)]).toEqual([1, []]);
  }),
  pin("L2", "a try that hangs does not outlast the budget", async (t) => {
    await madeBeforehand(t);
    t.wire.inject("init", () => new Promise(() => {}), ALWAYS);
    await failure(t.provider(SOON_OUT_OF_TIME).create(), "SANDBOX_UNREACHABLE");
    expect(await living(t)).toEqual([]);
  }),
  pin("L2", "a create that is aborted as the backend answers leaves nothing", async (t) => {
    const controller = new AbortController();
    t.wire.inject("create", (call) => call.send().finally(() => controller.abort()));
    await failure(t.provider().create({ signal: controller.signal }), "ABORTED");
    expect([t.created.length, await living(t)]).toEqual([1, []]);
  }),
  pin("L2", "if the delete fails too, the error carries the sandbox's id", async (t) => {
    t.wire.inject("init delete", "deny", ALWAYS);
    const error = await failure(t.provider().create(), "ACCESS_DENIED");
    expect([error.sandboxId, error.effect === "none"]).toEqual([t.created[0], false]);
  }),

  pin("L3", "a create whose reply was lost is found by its token, not sent again", { except: ["A"] }, async (t) => {
    t.wire.inject("create", "drop-reply");
    t.wire.inject("find", async () => []);
    const box = await t.provider().create();
    expect([t.wire.count("create"), t.created, await sh(box, "echo up")]).toEqual([1, [box.id], "up\n"]);
  }),
  pin("L3", "of twins that a relay made, one is adopted and the other deleted", { except: ["A"] }, async (t) => {
    t.wire.inject("create", async (call) => {
      await call.send();
      await call.send().catch(() => "a backend may refuse a twin");
      return faults["drop-request"]();
    });
    const box = await t.provider().create();
    expect(await living(t)).toEqual([box.id]);
  }),
  pin("L3", "with no match the outcome is unknown, and no other sandbox is adopted", { except: ["A"] }, async (t) => {
    await t.box();
    t.wire.inject("create", "drop-request", ALWAYS);
    await failure(t.provider(SOON_OUT_OF_TIME).create(), "OUTCOME_UNKNOWN", { effect: "unknown", retryable: false });
    expect([t.wire.count("create"), t.wire.count("delete")]).toEqual([1, 0]);
  }),
  pin("L3", "a sandbox that comes after the error is deleted, and no other", { except: ["A", "B"] }, async (t) => {
    const [bystander, controller] = [await t.box(), new AbortController()];
    t.wire.inject("create", () => {
      controller.abort();
      return faults["drop-request"]();
    });
    await failure(t.provider().create({ signal: controller.signal }), "ABORTED", { effect: "unknown" });
    // Until it is whole, the late sandbox is not shown.
    t.wire.inject("find", async () => [], ALWAYS);
    const [lost] = t.wire.recorded("create") as [Call];
    const { id } = (await lost.send(AbortSignal.timeout(patiently(60_000)))) as SandboxRecord;
    t.adopt(id);
    t.wire.mend();
    await until("it was deleted", () => t.events.some((event) => event.type === "recovery" && event.sandboxId === id));
    expect([await t.exists(id), await sh(bystander, "echo up")]).toEqual([false, "up\n"]);
  }),
];
