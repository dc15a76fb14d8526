import { expect } from "vitest";
import { ALWAYS } from "../faults/wire.ts";
import { type Case, pin } from "../suite/case.ts";
import { collect, failure, toArray, until } from "../suite/checks.ts";
import { gate, sleeper } from "../suite/witnesses.ts";
import { IMPATIENT } from "./delivery.ts";
import { numbers } from "./samples.ts";

export const jobCases: readonly Case[] = [
  pin("J1", "a job outlives the process that started it", async (t) => {
    const box = await t.box();
    const hold = await gate(box);
    const input = { ref: box.ref, script: `echo before; ${hold.wait}; echo after; exit 4` };
    const starter = t.child<typeof input, string>(input, async (provider, { ref, script }, report) => {
      const job = await provider.connect(ref).start(script);
      report(job.id);
      await job.wait();
    });
    const job = box.job(await starter.next());
    await starter.kill();
    await hold.open();
    expect(await job.wait()).toMatchObject({ exitCode: 4, stdout: "before\nafter\n", jobId: job.id });
  }),
  pin("J1", "a job that has ended can be read again and again", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const job = await box.start("echo out; echo err >&2; exit 4");
    const result = await job.wait();
    expect(result).toMatchObject({ exitCode: 4, stdout: "out\n", stderr: "err\n" });
    expect(await t.provider().connect(box.ref).job(job.id).wait()).toEqual(result);
    expect(await job.cancel()).toMatchObject({ status: "exited", exitCode: 4 });
  }),
  pin("J1", "jobs lists running and ended jobs, and no file operation", { except: ["B4"] }, async (t) => {
    const box = await t.box();
    const before = new Set((await box.jobs()).map(({ id }) => id));
    const [running, ended] = [await box.start("sleep 600"), await box.start("exit 2")];
    await ended.wait();
    await box.files.write(t.unique(), "text");
    const added = (await box.jobs()).filter(({ id }) => !before.has(id));
    expect(Object.fromEntries(added.map(({ id, end }) => [id, end?.exitCode ?? "running"]))).toEqual({
      [running.id]: "running",
      [ended.id]: 2,
    });
    expect(Math.abs(Date.now() - Number(added[0]?.startedAt))).toBeLessThan(600_000);
    await running.cancel();
  }),
  pin("J1", "an unknown job is JOB_NOT_FOUND, and naming it sends nothing", async (t) => {
    const job = (await t.box(IMPATIENT)).job(t.unique());
    expect(t.wire.calls).toEqual([]);
    await failure(job.poll(), "JOB_NOT_FOUND");
    await failure(job.cancel(), "JOB_NOT_FOUND");
  }),

  pin("J2", "poll, output and wait agree", { except: ["B"] }, async (t) => {
    const job = await (await t.box()).start("seq 1 20000; echo err >&2; exit 1");
    const polled = { stdout: "", stderr: "" };
    let page = await job.poll({ waitMs: 1000 });
    for (; ; page = await job.poll({ cursor: page.cursor, waitMs: 1000 })) {
      for (const { type, text } of page.chunks) polled[type] += text;
      if (page.end) break;
    }
    const [{ stdout, stderr, end }, result] = [await collect(job.output()), await job.wait()];
    expect(polled).toEqual({ stdout: numbers(20_000), stderr: "err\n" });
    expect({ stdout: `${stdout}`, stderr: `${stderr}` }).toEqual(polled);
    expect({ ...result, type: "end" }).toEqual({ ...end, ...polled, truncated: false });
    expect(page.end).toEqual(end);
  }),
  pin("J2", "a chunk's cursor gives exactly what follows it, on another handle too", async (t) => {
    const box = await t.box();
    const hold = await gate(box);
    const job = await box.start(`echo a; echo b >&2; ${hold.wait}; echo c; echo d >&2`);
    const first = await until("there is output", async () => (await job.poll({ waitMs: 1000 })).chunks[0]);
    await hold.open();
    const rest = await collect(t.provider().connect(box.ref).job(job.id).output({ cursor: first.cursor }));
    const whole = (type: "stdout" | "stderr"): string => `${first.type === type ? first.text : ""}${rest[type]}`;
    expect([whole("stdout"), whole("stderr")]).toEqual(["a\nc\n", "b\nd\n"]);
  }),
  pin("J2", "an idle poll waits in the guest, in one request", { except: ["B"] }, async (t) => {
    const job = await (await t.box()).start("sleep 600");
    const began = performance.now();
    expect(await job.poll({ waitMs: 1200 })).toMatchObject({ chunks: [] });
    expect(performance.now() - began).toBeGreaterThan(1000);
    expect(t.wire.count("poll watch")).toBeLessThanOrEqual(3);
    await job.cancel();
  }),
  pin("J2", "a waiting poll returns when output comes", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const hold = await gate(box);
    const job = await box.start(`${hold.wait}; echo news; sleep 600`);
    const polled = until("the output comes", async () => (await job.poll({ waitMs: 600_000 })).chunks[0]);
    await hold.open();
    expect(await polled).toMatchObject({ text: "news\n", skippedBytes: 0 });
    await job.cancel();
  }),
  pin("J2", "text that is no cursor is INVALID_INPUT", async (t) => {
    const job = (await t.box()).job("any");
    const error = await failure(job.poll({ cursor: "not a cursor" }), "INVALID_INPUT");
    expect(error.message).toContain("cursor");
  }),

  pin("J3", "lines gives each line once, and a last one with no newline", async (t) => {
    const job = await (await t.box()).start(String.raw`printf 'a\n\nb\nlast'; printf 'e\nf' >&2`);
    const lines = await toArray(job.lines());
    const of = (type: string): string[] => lines.filter((line) => line.type === type).map(({ text }) => text);
    expect([of("stdout"), of("stderr")]).toEqual([
      ["a", "", "b", "last"],
      ["e", "f"],
    ]);
  }),
  pin("J3", "a line that arrives in two parts is one line", async (t) => {
    const box = await t.box();
    const hold = await gate(box);
    const job = await box.start(String.raw`printf 'one\ntw'; ${hold.wait}; printf 'o\n'`);
    const texts: string[] = [];
    for await (const { text } of job.lines()) if (texts.push(text) === 1) await hold.open();
    expect(texts).toEqual(["one", "two"]);
  }),
  pin("J3", "after the loop is left nothing more is fetched, and the job goes on", async (t) => {
    const box = await t.box();
    const [hold, child] = [await gate(box), sleeper(box)];
    const job = await box.start(`echo one; ${hold.wait}; echo two; ${child.command}`);
    for await (const _ of job.lines()) break;
    const fetched = t.wire.count("poll watch");
    await hold.open();
    await child.reaches(1);
    // The case's own commands may need a poll each on a slow machine, so only the job's are counted.
    const mine = t.wire.recorded("poll watch").slice(fetched);
    expect(mine.filter(({ input }) => JSON.stringify(input).includes(job.id))).toHaveLength(0);
    await job.cancel();
  }),

  pin("J4", "leaving stream early cancels the command", async (t) => {
    const box = await t.box();
    const child = sleeper(box);
    for await (const _ of box.stream(`${child.command} & echo up; wait`)) {
      await child.reaches(1);
      break;
    }
    expect(await child.count()).toBe(0);
  }),
  pin("J4", "aborting run cancels the command, and does not claim to have had no effect", async (t) => {
    const box = await t.box();
    const child = sleeper(box);
    const controller = new AbortController();
    const aborted = failure(box.run(child.command, { signal: controller.signal }), "ABORTED");
    await child.reaches(1);
    controller.abort();
    expect([(await aborted).effect === "none", await child.count()]).toEqual([false, 0]);
  }),
  pin("J4", "giving up on polling cancels the command", { except: ["B"] }, async (t) => {
    const box = await t.box(IMPATIENT);
    const child = sleeper(box);
    const read = async (): Promise<void> => {
      for await (const _ of box.stream(`${child.command} & echo up; wait`)) {
        await child.reaches(1);
        t.wire.inject("poll watch", "drop-request", ALWAYS);
      }
    };
    const error = await failure(read, ["PROVIDER_UNAVAILABLE", "OUTCOME_UNKNOWN"]);
    t.wire.mend();
    expect([error.effect === "none", await child.count()]).toEqual([false, 0]);
  }),
  pin("J4", "a command that had ended is not cancelled, so its leftovers live", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const child = sleeper(box);
    for await (const item of box.stream(`${child.command} & echo up`)) if (item.type === "end") break;
    await child.reaches(1);
    expect(t.wire.count("cancel")).toBe(0);
  }),
  pin("J4", "a cancel that cannot be delivered is OUTCOME_UNKNOWN", { except: ["B"] }, async (t) => {
    const box = await t.box(IMPATIENT);
    const leave = async (): Promise<void> => {
      for await (const _ of box.stream("echo up; sleep 600")) {
        t.wire.inject("cancel resolve", "drop-request", ALWAYS);
        break;
      }
    };
    const { jobId } = await failure(leave, "OUTCOME_UNKNOWN");
    t.wire.mend();
    expect(await box.job(jobId as string).cancel()).toMatchObject({ status: "cancelled" });
  }),
  pin("J4", "with a key, an abort only detaches", { except: ["B4"] }, async (t) => {
    const box = await t.box();
    const [hold, controller, idempotencyKey] = [await gate(box), new AbortController(), t.unique()];
    const script = `echo up; ${hold.wait}; echo done`;
    const read = async (): Promise<void> => {
      for await (const _ of box.stream(script, { idempotencyKey, signal: controller.signal })) controller.abort();
    };
    await failure(read, "ABORTED");
    expect(t.wire.count("cancel")).toBe(0);
    await hold.open();
    expect(await box.run(script, { idempotencyKey })).toMatchObject({ ok: true, stdout: "up\ndone\n" });
  }),
  pin("J4", "on a started job, leaving and aborting only detach", async (t) => {
    const box = await t.box();
    const child = sleeper(box);
    const job = await box.start(`echo up; ${child.command}`);
    for await (const _ of job.output()) break;
    await failure(job.wait({ signal: AbortSignal.timeout(100) }), "ABORTED");
    await child.reaches(1);
    expect(await job.cancel()).toMatchObject({ status: "cancelled", exitCode: null, ok: false });
  }),
];
