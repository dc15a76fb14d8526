import { expect } from "vitest";
import type { Fault } from "../faults/faults.ts";
import { ALWAYS } from "../faults/wire.ts";
import { type Case, pin } from "../suite/case.ts";
import { collect, expectBytes, failure, sh, until } from "../suite/checks.ts";
import { gate, tally } from "../suite/witnesses.ts";
import { numbers } from "./samples.ts";

const RESULT = { status: "exited", exitCode: 7, stdout: "out\n", stderr: "err\n" };
const SCRIPT = "echo out; echo err >&2; exit 7";
/** For cases that wait for a budget to run out. */
export const IMPATIENT = { budgets: { retryMs: 400 } };

const START_FAULTS: readonly [Fault, string][] = [
  ["drop-reply", "its reply is dropped"],
  ["drop-request", "its request is dropped"],
  ["cut-reply", "its reply is cut"],
  ["empty-reply", "its reply is empty"],
  ["garble-reply", "its reply is garbled"],
  ["delay-request", "its request is delayed"],
  ["race-request", "its request races the recovery"],
  ["duplicate-request", "its request is duplicated"],
  ["relay-retry", "a relay delivers it and then reports throttling"],
];

export const deliveryCases: readonly Case[] = [
  ...START_FAULTS.map(([fault, what]) =>
    pin("D3", `a command runs once, with its true result, when ${what}`, async (t) => {
      const box = await t.box();
      const runs = tally(box);
      t.wire.inject("start", fault);
      expect(await box.run(`${runs.mark}; ${SCRIPT}`)).toMatchObject(RESULT);
      expect([t.wire.hits, await runs.count()]).toEqual([1, 1]);
    }),
  ),
  pin("D3", "a request that arrives after its recovery runs nothing", async (t) => {
    const box = await t.box();
    const runs = tally(box);
    t.wire.inject("start", "drop-request");
    expect(await box.run(`${runs.mark}; ${SCRIPT}`)).toMatchObject(RESULT);
    await t.wire.deliver("start");
    expect(await runs.count()).toBe(1);
  }),
  pin("D3", "a started job is recovered when its reply never comes", async (t) => {
    const box = await t.box({ budgets: { requestMs: 4000 } });
    const runs = tally(box);
    t.wire.inject("start", "hang-reply");
    expect(await (await box.start(`${runs.mark}; ${SCRIPT}`)).wait()).toMatchObject(RESULT);
    expect([t.wire.hits, await runs.count()]).toEqual([1, 1]);
  }),
  pin("D3", "recovery survives faults of its own, and says that it happened", async (t) => {
    const box = await t.box();
    const runs = tally(box);
    for (const fault of ["drop-request", "drop-request", "drop-reply"] as const) t.wire.inject("start", fault);
    for (const fault of ["drop-reply", "garble-reply", "drop-request"] as const) t.wire.inject("resolve", fault);
    expect(await box.run(`${runs.mark}; ${SCRIPT}`)).toMatchObject(RESULT);
    expect([t.wire.hits, await runs.count()]).toEqual([6, 1]);
    expect(t.events.map(({ type }) => type)).toContain("recovery");
  }),
  pin("D3", "output is whole when its polls are dropped, cut and garbled", async (t) => {
    const box = await t.box();
    const job = await box.start("seq 1 50000");
    for (const fault of ["cut-reply", "drop-reply", "garble-reply"] as const) t.wire.inject("poll", fault);
    expectBytes((await collect(box.job(job.id).output())).stdout, Buffer.from(numbers(50_000)));
    expect(t.wire.hits).toBe(3);
  }),
  pin("D3", "a large input arrives once when its pieces meet faults", async (t) => {
    const box = await t.box();
    const stdin = numbers(300_000);
    for (const fault of ["drop-reply", "duplicate-request", "drop-request"] as const) {
      t.wire.inject("stage start", fault);
    }
    expect((await box.run("wc -c", { stdin })).stdout.trim()).toBe(String(stdin.length));
    expect(t.wire.hits).toBeGreaterThan(0);
  }),

  pin("D4", "with no recovery the outcome is unknown, and the job tells the truth later", async (t) => {
    const box = await t.box(IMPATIENT);
    const runs = tally(box);
    t.wire.inject("start", "drop-reply");
    t.wire.inject("resolve poll watch cancel", "drop-request", ALWAYS);
    const error = await failure(box.run(`${runs.mark}; ${SCRIPT}`), "OUTCOME_UNKNOWN", {
      effect: "unknown",
      retryable: false,
    });
    t.wire.mend();
    expect(await box.job(error.jobId as string).wait()).toMatchObject(RESULT);
    expect(await runs.count()).toBe(1);
  }),
  pin("D4", "JOB_NOT_FOUND seals the id, so that a late request cannot start it", async (t) => {
    const box = await t.box(IMPATIENT);
    const runs = tally(box);
    t.wire.inject("start resolve cancel", "drop-request", ALWAYS);
    const error = await failure(box.run(runs.mark), "OUTCOME_UNKNOWN");
    t.wire.mend();
    await failure(box.job(error.jobId as string).wait(), "JOB_NOT_FOUND");
    await t.wire.deliver("start");
    expect(await runs.count()).toBe(0);
  }),
  pin("D4", "with a key it is retryable, and the retry gets the first result", async (t) => {
    const box = await t.box(IMPATIENT);
    const runs = tally(box);
    const idempotencyKey = t.unique();
    const run = (): Promise<unknown> => box.run(`${runs.mark}; ${SCRIPT}`, { idempotencyKey });
    t.wire.inject("start", "drop-reply");
    t.wire.inject("resolve poll watch", "drop-request", ALWAYS);
    await failure(run, "OUTCOME_UNKNOWN", { retryable: true });
    t.wire.mend();
    expect(await run()).toMatchObject(RESULT);
    expect(await runs.count()).toBe(1);
  }),
  pin("D4", "a sandbox that ends after the command was sent is unknown, not gone", async (t) => {
    const box = await t.provider().create();
    t.wire.inject("start", async (call) => {
      await call.send();
      await box.terminate();
      return new Uint8Array();
    });
    const error = await failure(t.provider().connect(box.ref).run("true"), "OUTCOME_UNKNOWN", { effect: "unknown" });
    expect(error.jobId).toBeTypeOf("string");
  }),

  pin("D5", "a call that is aborted before it begins sends nothing", async (t) => {
    const box = await t.box(IMPATIENT);
    await failure(box.run("true", { signal: AbortSignal.abort() }), "ABORTED", { effect: "none" });
    expect(t.wire.calls).toEqual([]);
  }),
  pin("D5", "an abort with no effect stays so when the request arrives after all", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const runs = tally(box);
    const controller = new AbortController();
    t.wire.inject("start", "hang");
    const running = box.run(runs.mark, { signal: controller.signal });
    await until("the request is on its way", () => t.wire.hits);
    controller.abort();
    await failure(running, "ABORTED", { effect: "none" });
    await t.wire.deliver("start");
    expect(await runs.count()).toBe(0);
  }),
  pin("D5", "a refusal that follows a lost reply does not claim to have no effect", { except: ["B"] }, async (t) => {
    const box = await t.box(IMPATIENT);
    t.wire.inject("start", "drop-reply");
    t.wire.inject("*", "deny", ALWAYS);
    await failure(box.run("true"), "OUTCOME_UNKNOWN", { effect: "unknown" });
  }),
  pin("D5", "a command that is throttled to the end has not run", { except: ["B"] }, async (t) => {
    const box = await t.box(IMPATIENT);
    const runs = tally(box);
    t.wire.inject("start", "throttle", ALWAYS);
    await failure(box.run(runs.mark), "RATE_LIMITED", { effect: "none", retryable: true });
    t.wire.mend();
    expect(await runs.count()).toBe(0);
  }),

  ...(["cut-reply", "garble-reply", "empty-reply"] as const).map((fault) =>
    pin("D6", `no result comes of replies that all suffer ${fault}`, { except: ["B"] }, async (t) => {
      const box = await t.box(IMPATIENT);
      t.wire.inject("start resolve poll watch cancel", fault, ALWAYS);
      await failure(box.run("seq 1 2000"), "OUTCOME_UNKNOWN", { effect: "unknown" });
    }),
  ),
  pin("D6", "a reply that is cut anywhere gives the true result or none", { except: ["B"] }, async (t) => {
    const box = await t.box();
    for (const missing of [1, 2, 5, 20, 40, 80]) {
      t.wire.inject("start", async (call) => ((await call.send()) as Uint8Array).subarray(0, -missing));
      expect(await box.run("seq 1 30; exit 123")).toMatchObject({ exitCode: 123, stdout: numbers(30) });
    }
  }),
  pin("D6", "stream yields only what was valid, and no ending", { except: ["B"] }, async (t) => {
    const box = await t.box(IMPATIENT);
    const hold = await gate(box);
    const seen: string[] = [];
    const read = async (): Promise<void> => {
      for await (const item of box.stream(`echo valid; ${hold.wait}; seq 1 2000`)) {
        if (seen.push(item.type === "end" ? "end" : item.text) > 1) continue;
        t.wire.inject("poll watch resolve cancel", "garble-reply", ALWAYS);
        await hold.open();
      }
    };
    await failure(read, ["OUTCOME_UNKNOWN", "UNEXPECTED_RESPONSE"]);
    expect(seen).toEqual(["valid\n"]);
  }),

  pin("D8", "the guest's refusal is not a gone sandbox", async (t) => {
    const box = await t.box(IMPATIENT);
    await failure(box.files.read(t.unique()), "FILE_NOT_FOUND");
    await failure(box.job(t.unique()).wait(), "JOB_NOT_FOUND");
    expect(await sh(box, "echo alive")).toBe("alive\n");
  }),
  pin("D8", "a gateway's error proves nothing about a command that it had passed on", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const runs = tally(box);
    t.wire.inject("start", "unreachable-reply");
    expect(await box.run(`${runs.mark}; ${SCRIPT}`)).toMatchObject(RESULT);
    expect([await runs.count(), t.wire.count("delete")]).toEqual([1, 0]);
  }),
  pin("D8", "output that reads like a backend's error is only output", async (t) => {
    const text = '{"error":{"code":404,"status":"NOT_FOUND"}} ResourceNotFoundException: session is not active';
    const result = await (await t.box()).run(["sh", "-c", 'echo "$1"; echo "$1" >&2; exit 1', "sh", text]);
    expect(result).toMatchObject({ exitCode: 1, stdout: `${text}\n`, stderr: `${text}\n` });
  }),
];
