import { randomInt } from "node:crypto";
import { expect } from "vitest";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh, toArray } from "../suite/checks.ts";
import { gate, sleeper } from "../suite/witnesses.ts";
import { createWithPorts, fetchText, serve } from "./network.ts";

export const waitingCases: readonly Case[] = [
  pin("J5", "a log condition holds on text, a pattern or a count, in either stream", async (t) => {
    const box = await t.box();
    const hold = await gate(box);
    const job = await box.start(`echo 'a.c ready'; echo 'port 80' >&2; ${hold.wait}; echo ready; sleep 600`);
    await job.waitFor({ log: "a.c" });
    await job.waitFor({ log: /^port \d+$/g });
    await failure(job.waitFor({ log: "ready", times: 2, timeoutMs: 300 }), "WAIT_FAILED");
    await failure(job.waitFor({ log: "r.ady", timeoutMs: 300 }), "WAIT_FAILED");
    await hold.open();
    await job.waitFor({ log: "ready", times: 2 });
    await job.cancel();
  }),
  pin("J5", "a port condition holds once it listens inside, and an HTTP one on 2xx", async (t) => {
    const box = await t.box();
    const [hold, port, page] = [await gate(box), randomInt(20_000, 30_000), t.unique()];
    const job = await box.start(`${hold.wait}; ${serve(port)}`);
    await failure(job.waitFor({ port, timeoutMs: 300 }), "WAIT_FAILED");
    await hold.open();
    await job.waitFor({ port });
    await failure(job.waitFor({ port, httpPath: `/${page}`, timeoutMs: 700 }), "WAIT_FAILED");
    await box.files.write(page, "text");
    await job.waitFor({ port, httpPath: `/${page}` });
    await job.cancel();
  }),
  pin("J5", "a command condition is repeated until it exits 0", async (t) => {
    const box = await t.box();
    const file = t.unique();
    const job = await box.start("sleep 600");
    await job.waitFor({ command: `echo >>${file}; [ $(wc -l <${file}) -ge 3 ]` });
    expect(await box.files.readText(file)).toBe("\n\n\n");
    await job.cancel();
  }),
  pin("J5", "a job that ends first is WAIT_FAILED, with its last lines", async (t) => {
    const box = await t.box();
    for (const condition of [{ log: "never" }, { port: 9 }, { command: "false" }]) {
      const job = await box.start("echo last $((6 * 7)) >&2; exit 1");
      const { message } = await failure(job.waitFor({ ...condition, timeoutMs: 600_000 }), "WAIT_FAILED");
      expect(message).toContain("last 42");
    }
  }),
  pin("J5", "a timeout is WAIT_FAILED with the last lines, and leaves the job running", async (t) => {
    const box = await t.box();
    const child = sleeper(box);
    const job = await box.start(`echo last $((6 * 7)); ${child.command}`);
    await child.reaches(1);
    const { message } = await failure(job.waitFor({ command: "sleep 600", timeoutMs: 500 }), "WAIT_FAILED");
    expect([message.includes("last 42"), await child.count()]).toEqual([true, 1]);
    await job.cancel();
  }),
  pin("J5", "a wait that fails in create deletes the sandbox", { except: ["B4"] }, async (t) => {
    const workload = { command: "echo last $((6 * 7)); exit 1", waitFor: { log: "never" } };
    const { message } = await failure(t.provider().create({ workload }), "WAIT_FAILED");
    expect([message.includes("last 42"), await t.exists(t.created[0] as string)]).toEqual([true, false]);
  }),

  pin("J6", "a workload sees the env and the files, and the sandbox outlives it", async (t) => {
    const workload = { command: 'cat a; printf "$A"', waitFor: { log: "file" } };
    const { ref } = await t.provider().create({ env: { A: "env" }, files: { a: "file\n" }, workload });
    const box = t.provider().connect(ref);
    expect((await toArray(box.job("workload").lines())).map(({ text }) => text)).toEqual(["file", "env"]);
    expect(await sh(box, "echo alive")).toBe("alive\n");
  }),
  pin("J6", "nothing starts without a workload", async (t) => {
    const box = await t.box();
    await failure(box.job("workload").poll(), "JOB_NOT_FOUND");
  }),
  pin("J6", "a workload whose reply was lost is started once", async (t) => {
    t.wire.inject("start", "drop-reply");
    const box = await t.provider().create({ workload: { command: "echo >>runs; echo up", waitFor: { log: "up" } } });
    expect([t.wire.hits, await sh(box, "cat runs")]).toEqual([1, "\n"]);
  }),
  pin("J6", "with no waitFor, the declared ports are waited for", { needs: ["ports"] }, async (t) => {
    const workload = { command: `sleep 1; ${serve(8080)}` };
    const box = await createWithPorts(t.provider(), { ports: [8080], files: { page: "text" }, workload });
    expect(await fetchText((await box.port(8080)).url, "/page")).toBe("text");
  }),
];
