import type { ChannelRequest } from "@sandport/core/driver";
import { expect } from "vitest";
import { type Case, pin } from "../suite/case.ts";
import { collect, expectBytes, sh, until } from "../suite/checks.ts";
import { gate, tally } from "../suite/witnesses.ts";
import { MiB, numbers } from "./samples.ts";

export const outputCases: readonly Case[] = [
  pin("C7", "output past maxOutputBytes keeps the newest, and the command finishes", async (t) => {
    const result = await (await t.box()).run("seq 1 100000; echo short >&2; exit 5", { maxOutputBytes: 1000 });
    expect(result).toMatchObject({ exitCode: 5, truncated: true, stderr: "short\n" });
    expect(result.stdout).toBe(numbers(100_000).slice(-1000));
  }),
  pin("C7", "output of exactly maxOutputBytes is not truncated", async (t) => {
    const box = await t.box();
    expect(await box.run("printf 12345", { maxOutputBytes: 5 })).toMatchObject({ stdout: "12345", truncated: false });
    expect(await box.run("printf 123456 >&2", { maxOutputBytes: 5 })).toMatchObject({
      stderr: "23456",
      truncated: true,
    });
  }),
  pin("C7", "truncation does not split a character", async (t) => {
    const result = await (await t.box()).run("printf 世界世界", { maxOutputBytes: 8 });
    expect(result).toMatchObject({ stdout: "世界", truncated: true });
  }),
  pin("C7", "the guest drops the oldest of an unread flood, and reports the gap", async (t) => {
    const box = await t.provider().create();
    const finished = tally(box);
    const job = await box.start(`dd if=/dev/zero bs=1048576 count=400 2>/dev/null; ${finished.mark}`);
    await finished.reaches(1, 240_000);
    await until("the oldest output is dropped", async () => (await job.poll()).chunks[0]?.skippedBytes);
    const kept = 400 * MiB - ((await job.poll()).chunks[0]?.skippedBytes ?? 0);
    expect(kept).toBeGreaterThan(128 * MiB);
    expect(kept).toBeLessThan(384 * MiB);
  }),

  pin("C8", "stream delivers output while the command runs", async (t) => {
    const box = await t.box();
    const hold = await gate(box);
    let text = "";
    for await (const item of box.stream(`echo early; ${hold.wait}; echo late`)) {
      if (item.type === "end") expect(item).toMatchObject({ status: "exited", exitCode: 0 });
      else text += item.text;
      if (item.type === "stdout" && text === "early\n") await hold.open();
    }
    expect(text).toBe("early\nlate\n");
  }),
  pin("C8", "stream gives what run returns, in order, across many replies", async (t) => {
    const box = await t.box();
    const script = "seq 1 300000; seq 1 20000 >&2; exit 2";
    const [result, { stdout, stderr, end }] = await Promise.all([box.run(script), collect(box.stream(script))]);
    expectBytes(stdout, Buffer.from(numbers(300_000)));
    expectBytes(stderr, Buffer.from(numbers(20_000)));
    expectBytes(Buffer.from(result.stdout + result.stderr), Buffer.concat([stdout, stderr]));
    expect([end.exitCode, result.exitCode, result.truncated]).toEqual([2, 2, false]);
  }),
  pin("C8", "a chunk never ends inside a character", async (t) => {
    const box = await t.box();
    const hold = await gate(box);
    const job = await box.start(String.raw`printf 'a\344\270'; echo written >&2; ${hold.wait}; printf '\226b'`);
    await job.waitFor({ log: "written" });
    const first = await job.poll();
    await hold.open();
    const rest = await collect(job.output({ cursor: first.cursor }));
    const chunks = [...first.chunks, ...rest.chunks].filter(({ type }) => type === "stdout");
    expect(chunks.map(({ data }) => Buffer.from(data).toString()).join("")).toBe("a世b");
    expect(chunks.map(({ text }) => text).join("")).toBe("a世b");
  }),
  pin("C8", "megabytes of wide characters survive every page boundary", async (t) => {
    const { chunks } = await collect((await t.box()).stream("yes 🙂世é | head -n 250000"));
    expectBytes(Buffer.from(chunks.map(({ text }) => text).join("")), Buffer.from("🙂世é\n".repeat(250_000)));
  }),

  pin("C9", "a command outlasts the longest request that the channel allows", async (t) => {
    const { ref } = await t.box();
    const [callMs, requestMs] = [5000, 60_000];
    const box = t.provider({ budgets: { requestMs } }, { callMs }).connect(ref);
    expect(await sh(box, "echo before; sleep 6; echo after")).toBe("before\nafter\n");
    // What each request asked the guest to wait, which a busy machine does not change.
    const requests = t.wire.calls.flatMap(({ input }) => (input ? [input as ChannelRequest] : []));
    for (const { timeoutMs } of requests) expect(timeoutMs - requestMs).toBeLessThan(callMs);
  }),
];
