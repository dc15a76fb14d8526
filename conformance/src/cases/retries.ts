import { expect } from "vitest";
import { throttled } from "../faults/faults.ts";
import { ALWAYS } from "../faults/wire.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh } from "../suite/checks.ts";
import { sleeper, tally } from "../suite/witnesses.ts";
import { IMPATIENT } from "./delivery.ts";

/** The first request of a lookup, which on some backends has only the guest to ask. */
const LOOKUP = "get identify";

export const retryCases: readonly Case[] = [
  pin("D1", "a lookup is retried until it succeeds", async (t) => {
    const { id } = await t.box();
    t.wire.inject(LOOKUP, "drop-request");
    t.wire.inject(LOOKUP, "throttle");
    expect(await t.provider().get(id)).toMatchObject({ id });
    expect(t.wire.hits).toBe(2);
    expect(t.events.map(({ type }) => type)).toContain("retry");
  }),
  pin("D1", "reads of a file are retried", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const file = t.unique();
    await sh(box, `echo text >${file}`);
    for (const operation of ["read", "stat"]) {
      for (const fault of ["drop-reply", "garble-reply"] as const) t.wire.inject(operation, fault);
    }
    expect([await box.files.readText(file), (await box.files.stat(file))?.size]).toEqual(["text\n", 5]);
    expect(t.wire.hits).toBe(4);
  }),
  pin("D1", "retries back off, and end with their budget", async (t) => {
    const { id } = await t.box();
    t.wire.inject(LOOKUP, "throttle", ALWAYS);
    await failure(t.provider(IMPATIENT).get(id), "RATE_LIMITED", { effect: "none", retryable: true });
    expect(t.wire.hits).toBeGreaterThan(1);
    expect(t.wire.hits).toBeLessThan(12);
  }),
  pin("D1", "Retry-After is honoured", async (t) => {
    const { id } = await t.box();
    t.wire.inject(LOOKUP, () => Promise.reject(throttled(700)));
    await t.provider().get(id);
    const [refused, ...later] = t.wire.calls.slice(t.wire.calls.findIndex(({ fault }) => fault));
    const next = later.find(({ operation }) => operation === refused?.operation);
    expect((next?.at ?? 0) - (refused?.at ?? 0)).toBeGreaterThan(690);
  }),
  pin("D1", "a denial is not retried", async (t) => {
    const { id } = await t.box();
    t.wire.inject(LOOKUP, "deny", ALWAYS);
    await failure(t.provider().get(id), "ACCESS_DENIED", { retryable: false });
    expect(t.wire.hits).toBe(1);
  }),
  pin("D1", "an abort ends the wait between retries", async (t) => {
    const { id } = await t.box();
    const controller = new AbortController();
    t.wire.inject(LOOKUP, () => {
      setImmediate(() => controller.abort());
      return Promise.reject(throttled(500_000));
    });
    const provider = t.provider({ budgets: { retryMs: 600_000, abandonMs: 3_600_000 } });
    await failure(provider.get(id, { signal: controller.signal }), "ABORTED");
  }),

  pin("D2", "a command whose reply was lost is not sent again", { except: ["B"] }, async (t) => {
    const box = await t.box();
    t.wire.inject("start", "drop-reply");
    await sh(box, "true");
    expect(t.wire.count("start")).toBe(1);
  }),
  pin("D2", "a command that was throttled is sent again", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const runs = tally(box);
    t.wire.inject("start", "throttle", { times: 2 });
    await sh(box, runs.mark);
    expect([t.wire.count("start"), await runs.count()]).toEqual([3, 1]);
  }),
  pin("D2", "a create that was throttled is sent again, and so is a delete that was lost", async (t) => {
    t.wire.inject("create", "throttle");
    const box = await t.provider().create();
    t.wire.inject("delete", "drop-request");
    await box.terminate();
    expect([t.wire.count("create"), t.created, await t.exists(box.id)]).toEqual([2, [box.id], false]);
  }),
  pin("D2", "a cancel is repeated until it is answered", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const child = sleeper(box);
    const job = await box.start(child.command);
    for (const fault of ["drop-request", "drop-reply"] as const) t.wire.inject("cancel", fault);
    expect(await job.cancel()).toMatchObject({ status: "cancelled" });
    expect([t.wire.hits, await child.count()]).toEqual([2, 0]);
  }),
  pin("D2", "a snapshot that may have been taken is not asked for again", { needs: ["snapshots"] }, async (t) => {
    const box = await t.box();
    t.wire.inject("snapshot", "drop-request", ALWAYS);
    await failure(box.snapshot(), ["OUTCOME_UNKNOWN", "PROVIDER_UNAVAILABLE"], { effect: "unknown", retryable: false });
    expect(t.wire.count("snapshot")).toBe(1);
  }),

  pin("D7", "a repeated key gives the first result and runs nothing", async (t) => {
    const box = await t.box();
    const runs = tally(box);
    const [script, options] = [`${runs.mark}; echo $$; exit 3`, { idempotencyKey: t.unique() }];
    const first = await box.run(script, options);
    expect(await box.run(script, options)).toEqual(first);
    expect(await (await box.start(script, options)).wait()).toEqual(first);
    expect(await runs.count()).toBe(1);
  }),
  pin("D7", "concurrent calls with one key run one command, even through faults", async (t) => {
    const box = await t.box();
    const runs = tally(box);
    const [script, options] = [`${runs.mark}; echo $$`, { idempotencyKey: t.unique() }];
    for (const fault of ["drop-request", "race-request", "drop-reply"] as const) t.wire.inject("start", fault);
    const results = await Promise.all(Array.from({ length: 8 }, () => box.run(script, options)));
    expect(results).toEqual(Array(8).fill({ ...results[0], ok: true }));
    expect(await runs.count()).toBe(1);
  }),
  pin("D7", "another process with the same key gets the same result", async (t) => {
    const box = await t.box();
    const runs = tally(box);
    const input = { ref: box.ref, script: `${runs.mark}; echo $$`, idempotencyKey: t.unique() };
    const other = t.child(input, async (provider, { ref, script, idempotencyKey }, report) => {
      report("ready");
      report(await provider.connect(ref).run(script, { idempotencyKey }));
    });
    await other.next();
    expect(await box.run(input.script, { idempotencyKey: input.idempotencyKey })).toEqual(await other.next());
    expect(await runs.count()).toBe(1);
  }),
  pin("D7", "the same key with another command, cwd, env or stdin is CONFLICT", async (t) => {
    const box = await t.box();
    const runs = tally(box);
    const options = { idempotencyKey: t.unique(), env: { A: "1", B: "2" }, stdin: "in" };
    await box.run(runs.mark, options);
    await failure(box.run(`${runs.mark} `, options), "CONFLICT", { effect: "none" });
    for (const change of [{ cwd: "/tmp" }, { env: { A: "1" } }, { stdin: "other" }]) {
      await failure(box.run(runs.mark, { ...options, ...change }), "CONFLICT");
    }
    await box.run(runs.mark, { ...options, env: { B: "2", A: "1" } });
    expect(await runs.count()).toBe(1);
  }),
  pin("D7", "a key that was fenced, or looked up in vain, can still run", async (t) => {
    const box = await t.box(IMPATIENT);
    const runs = tally(box);
    const options = { idempotencyKey: t.unique() };
    t.wire.inject("start resolve", "drop-request", ALWAYS);
    const { jobId } = await failure(box.run(runs.mark, options), "OUTCOME_UNKNOWN");
    t.wire.mend();
    await failure(box.job(jobId as string).wait(), "JOB_NOT_FOUND");
    expect(await box.run(runs.mark, options)).toMatchObject({ ok: true, jobId });
    await t.wire.deliver("start");
    expect(await runs.count()).toBe(1);
  }),

  pin("D9", "a late duplicate of a write does not undo a newer one", async (t) => {
    const box = await t.box();
    const file = t.unique();
    await box.files.write(file, "old");
    const late = t.wire.recorded("stage start");
    await box.files.write(file, "new");
    await t.wire.deliver(late);
    expect(await box.files.readText(file)).toBe("new");
  }),
  pin("D9", "a late duplicate of a removal or a rename leaves a newer file alone", async (t) => {
    const box = await t.box();
    const [a, b] = [t.unique(), t.unique()];
    await box.files.write(a, "old");
    await box.files.rename(a, b);
    await box.files.remove(b);
    const late = t.wire.recorded("start").slice(1);
    await sh(box, `echo a >${a}; echo b >${b}`);
    await t.wire.deliver(late);
    expect(await sh(box, `cat ${a} ${b}`)).toBe("a\nb\n");
  }),
  pin("D9", "a rename or a removal whose reply was lost reports success", async (t) => {
    const box = await t.box();
    const [a, b] = [t.unique(), t.unique()];
    await box.files.write(a, "text");
    t.wire.inject("start", "drop-reply", { times: 2 });
    await box.files.rename(a, b);
    await box.files.remove(b);
    expect([t.wire.hits, await box.files.stat(a), await box.files.stat(b)]).toEqual([2, undefined, undefined]);
  }),
  pin("D9", "a write to standard input arrives once", async (t) => {
    const job = await (await t.box()).start(["cat"], { openStdin: true });
    for (const fault of ["drop-reply", "duplicate-request", "drop-request"] as const) {
      t.wire.inject("start input", fault);
      await job.write(`${fault}\n`);
    }
    await t.wire.deliver("start input");
    await job.closeStdin();
    expect((await job.wait()).stdout).toBe("drop-reply\nduplicate-request\ndrop-request\n");
  }),
];
