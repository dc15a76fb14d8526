import { expect } from "vitest";
import type { AnySandbox } from "../suite/backend.ts";
import { type Case, pin } from "../suite/case.ts";
import { collect, failure, sh, until } from "../suite/checks.ts";
import { MiB } from "./samples.ts";

/** What the guest's folder takes on disk, apart from the room that it holds back. */
async function recordsKib(box: AnySandbox): Promise<number> {
  const script = `cd /tmp/.sandport-*/${box.generation} && du -skc $(ls | grep -vx reserve) | tail -n 1`;
  return Number.parseInt(await sh(box, script), 10);
}

function shrinksTo(box: AnySandbox, kib: number): Promise<unknown> {
  return until(`the guest's records take at most ${kib} KiB`, async () => (await recordsKib(box)) <= kib);
}

export const diskCases: readonly Case[] = [
  pin("R6", "the output of a command that was aborted or left early is dropped", { except: ["B"] }, async (t) => {
    const box = await t.provider().create();
    const before = await recordsKib(box);
    const script = "head -c 5000000 /dev/zero; touch printed; sleep 600";
    const controller = new AbortController();
    const aborted = failure(box.run(script, { signal: controller.signal }), "ABORTED");
    await until("it has printed", () => box.files.stat("printed"));
    controller.abort();
    await aborted;
    for await (const item of box.stream(script)) if (item.type === "stdout" && item.data.length > 0) break;
    await shrinksTo(box, before + 100);
  }),
  pin(
    "R6",
    "a keyed command or a write keeps under 1 KiB, and the key keeps its result",
    { except: ["B"] },
    async (t) => {
      const box = await t.provider().create();
      const job = await box.start("cat >/dev/null", { openStdin: true });
      const keyed = (n: number): Promise<unknown> =>
        box.run(`echo out ${n}; echo err ${n} >&2`, { idempotencyKey: `${n}` });
      const [before, results] = [await recordsKib(box), [] as unknown[]];
      for (let n = 0; n < 30; n++) results.push((await Promise.all([keyed(n), job.write("x")]))[0]);
      // The rest is for the few runs that are under way, and for those of the measuring.
      await shrinksTo(box, before + 60 + 100);
      for (const n of [0, 17, 29]) expect(await keyed(n)).toEqual(results[n]);
      expect(results[17]).toMatchObject({ stdout: "out 17\n", stderr: "err 17\n", truncated: false });
    },
  ),
];

async function expectToReport(box: AnySandbox, commands: number, filler: string): Promise<void> {
  for (let n = 0; n < commands; n++) {
    const result = await box.run(`${filler} 2>/dev/null; echo out ${n}; echo err >&2; exit 3`);
    expect(result).toMatchObject({ exitCode: 3, stdout: `out ${n}\n`, stderr: "err\n", truncated: false });
  }
}

/** Only for a backend whose sandboxes each have a disk of about 64 MB, with few inodes. */
export const smallDiskCases: readonly Case[] = [
  pin("R5", "with its blocks used up, commands still report, though each takes what it can", async (t) => {
    const box = await t.provider().create({ files: { kept: "old" } });
    const keyed = (): Promise<unknown> => box.run("echo once >>count", { idempotencyKey: "key" });
    await keyed();
    expect(await box.run("cat /dev/zero >big")).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("No space left"),
    });
    expect((await box.run("seq 1 3000")).stdout).toHaveLength(13_893);
    await expectToReport(box, 120, "cat /dev/zero >>big");
    await failure(box.files.write("kept", "new".repeat(5000)), "GUEST_REFUSED", { errno: "ENOSPC", effect: "none" });
    expect(await box.run("sleep 600", { timeoutMs: 200 })).toMatchObject({ status: "timed-out" });
    await sh(box, "rm big");
    await keyed();
    expect(await sh(box, "cat kept count; seq 1 100000 | tee new | wc -l")).toBe("oldonce\n100000\n");
  }),
  pin("R5", "with its inodes used up, commands still report", async (t) => {
    const box = await t.provider().create();
    await sh(box, "mkdir many");
    await expectToReport(box, 60, "while true >many/$((n += 1)).$$; do :; done");
    await failure(box.files.write("new", "text"), "GUEST_REFUSED", { errno: "ENOSPC", effect: "none" });
    await sh(box, "rm -r many");
    await box.files.write("new", "text");
  }),
  pin("R5", "endless output does not fill the disk", async (t) => {
    const box = await t.provider().create();
    const jobs = await Promise.all([1, 2, 3].map(() => box.start("yes")));
    for (const job of jobs) {
      await until(
        "it has printed more than the disk holds",
        async () => ((await job.poll()).chunks[0]?.skippedBytes ?? 0) > 64 * MiB,
      );
    }
    await sh(box, "head -c 20000000 /dev/zero >mine");
    for (const job of jobs) expect(await job.cancel()).toMatchObject({ status: "cancelled" });
    expect(await sh(box, "echo hi")).toBe("hi\n");
  }),
  pin("R5", "the oldest ended output goes first, and its key still holds", async (t) => {
    const box = await t.provider().create();
    const keyed = (n: number): Promise<unknown> =>
      box.run(`echo ${n} >>count; head -c 5000000 /dev/zero`, { idempotencyKey: `${n}`, maxOutputBytes: 5_000_000 });
    for (let n = 0; n < 15; n++) await keyed(n);
    expect([await keyed(0), await keyed(14)]).toMatchObject([
      { exitCode: 0, truncated: true },
      { exitCode: 0, truncated: false },
    ]);
    expect(await sh(box, "wc -l <count")).toBe("15\n");
  }),
  pin("R5", "a stream larger than the disk arrives whole", async (t) => {
    const { stdout, end } = await collect((await t.box()).stream("dd if=/dev/zero bs=1000000 count=100"));
    expect([stdout.length, end.ok, end.truncated]).toEqual([100_000_000, true, undefined]);
  }),
];
