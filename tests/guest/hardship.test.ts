// What the guest does when its own machine fails it. The conformance suite covers everything short of that.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, test } from "vitest";
import { bareMachine, canStart, STATE } from "./bare-machine.ts";

const PATIENT = { timeout: 60_000 };

async function scratchFolder() {
  const path = await mkdtemp(join(tmpdir(), "sandport-"));
  return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true }) };
}

describe.skipIf(!canStart && !process.env.CI).concurrent("the guest (needs unshare)", () => {
  test("names the programs that an image lacks", async ({ expect }) => {
    await using machine = await bareMachine({ preamble: "PATH=/tmp/bin" });
    await machine.shell(
      "mkdir /tmp/bin; ln -s /usr/bin/[a-f]* /usr/bin/[h-o]* /usr/bin/r* /usr/bin/s[f-z]* /usr/bin/t* /usr/bin/wc /usr/bin/grep /tmp/bin",
    );
    await expect(machine.provider.create()).rejects.toMatchObject({
      code: "UNSUPPORTED",
      message: expect.stringContaining("lacks: gzip setsid."),
    });
  });

  test("undoes signals that the backend's shell ignores", async ({ expect }) => {
    await using machine = await bareMachine({ preamble: "trap '' PIPE INT HUP" });
    const box = await machine.provider.create();
    expect((await box.run("grep SigIgn /proc/self/status")).stdout).toMatch(/\s0+\n$/);
  });

  test("on a full disk, still reports an ending, keeps a file whole, and lets the space be freed", async ({
    expect,
  }) => {
    await using machine = await bareMachine();
    const box = await machine.provider.create({ files: { kept: "old" } });
    expect(await box.run("cat /dev/zero >filler 2>/dev/null")).toMatchObject({ exitCode: 1 });
    await expect(
      box.files.write("kept", crypto.getRandomValues(new Uint8Array(60_000)).toString().repeat(20)),
    ).rejects.toMatchObject({
      code: "GUEST_REFUSED",
      errno: "ENOSPC",
      effect: "none",
    });
    expect(await box.files.readText("kept")).toBe("old");
    await box.files.remove("filler");
    expect((await box.run("ls -A")).stdout).toBe("kept\n");
  });

  test("says that output was lost when it does not fit on the disk", async ({ expect }) => {
    await using machine = await bareMachine();
    const box = await machine.provider.create();
    expect(await box.run("head -c 5700000 /dev/zero >filler; head -c 3000000 /dev/zero; exit 7")).toMatchObject({
      exitCode: 7,
      truncated: true,
    });
  });

  test("does not take a fence that it could not write for a fence", async ({ expect }) => {
    await using machine = await bareMachine({ budgets: { requestMs: 10_000, retryMs: 300 } });
    const box = await machine.provider.create();
    await machine.shell(
      `for logs in ${STATE}/verdicts; do mount --bind $logs $logs && mount -o remount,bind,ro $logs; done`,
    );
    await expect(box.job(`j${"0".repeat(20)}`).wait()).rejects.toMatchObject({
      code: "GUEST_REFUSED",
      errno: "ENOSPC",
    });
    await expect(box.run("touch ran")).rejects.toMatchObject({ code: "OUTCOME_UNKNOWN" });
    expect(await machine.shell("ls /tmp/work")).toBe("");
  });

  test("starts its helpers again after they were killed, and then keeps an older job's deadline", async ({
    expect,
  }) => {
    await using machine = await bareMachine();
    const box = await machine.provider.create();
    const job = await box.start("sleep 600", { timeoutMs: 2000 });
    await machine.shell(`for process in $(cat ${STATE}/*.holders); do kill -KILL \${process%:*}; done
      kill -KILL $(cut -d' ' -f1 ${STATE}/watchdog.pid)`);
    expect((await box.run("echo back")).stdout).toBe("back\n");
    expect(await job.wait()).toMatchObject({ status: "timed-out" });
  });

  test("starts a watchdog that does not go through the jobs that have ended", async ({ expect }) => {
    await using machine = await bareMachine();
    const box = await machine.provider.create();
    // Were they read, these would keep it busy for hours.
    await machine.shell(`for journal in ${STATE}/journal; do
      seq -f 'run %15.0f j file 1 .' 100000000000000 100000000080000 >>$journal
    done`);
    await expect
      .poll(() => machine.shell(`kill -KILL $(cut -d' ' -f1 ${STATE}/watchdog.pid) && echo killed`), PATIENT)
      .toBe("killed\n");
    expect(await box.run("sleep 600", { timeoutMs: 300 })).toMatchObject({ status: "timed-out" });
  });

  test("does not start afresh a log of verdicts that was removed", async ({ expect }) => {
    await using machine = await bareMachine();
    const box = await machine.provider.create();
    const keyed = () => box.run("echo once >>count", { idempotencyKey: "key" });
    await keyed();
    await machine.shell(`rm ${STATE}/verdicts/*`);
    await expect(keyed()).rejects.toThrow(/lost sandport's records/);
    expect(await machine.shell("cat /tmp/work/count")).toBe("once\n");
  });

  test("works with Python in place of setsid, tar and gzip", async ({ expect, skip }) => {
    await using machine = await bareMachine({ preamble: "PATH=/tmp/bin" });
    skip(!process.env.CI && !(await machine.shell("ls /usr/bin/python3")), "needs python3");
    await machine.shell(`mkdir /tmp/bin; cd /usr/bin
      for tool in base64 cat chmod dd env grep head ls mkdir mkfifo mv python3 readlink rm rmdir sh sleep stat tail wc; do
        ln -s /usr/bin/$tool /tmp/bin
      done`);
    const long = "text ".repeat(1000);
    const box = await machine.provider.create({ files: { "a/long": long, "a/short": "" } });
    await using copy = await scratchFolder();
    await box.files.download("a", copy.path);
    await box.files.upload(copy.path, "b");
    expect(await box.files.readText("b/long")).toBe(long);
    expect((await box.run("grep SigIgn /proc/self/status")).stdout).toMatch(/\s0+\n$/);
    expect(await box.run("sleep 600 & wait", { timeoutMs: 300 })).toMatchObject({ status: "timed-out" });
  });

  test("survives a command that kills everything", async ({ expect }) => {
    await using machine = await bareMachine();
    const box = await machine.provider.create();
    await expect(box.run("echo once >>count; kill -KILL -1; sleep 600")).rejects.toMatchObject({
      code: "OUTCOME_UNKNOWN",
    });
    expect((await box.run("cat count")).stdout).toBe("once\n");
  });

  test("does not pass off a killed pump's output as whole", async ({ expect }) => {
    await using machine = await bareMachine();
    const box = await machine.provider.create();
    const job = await box.start("echo one; until [ -e go ]; do sleep 0.05; done; echo two");
    await job.waitFor({ log: "one" });
    await machine.shell(
      `pump=$(grep -h 'pump out' $(grep -l running ${STATE}/runs/*) | tr ': ' '\\n\\n' | head -4 | tail -1); kill -KILL $pump; touch /tmp/work/go`,
    );
    await expect(job.wait()).rejects.toMatchObject({ code: "OUTCOME_UNKNOWN" });
  });

  test("takes a long env and many waiting jobs over the narrowest channel", async ({ expect }) => {
    await using machine = await bareMachine();
    const LONG = Buffer.from(crypto.getRandomValues(new Uint8Array(60_000))).toString("base64");
    const box = await machine.provider.create({ env: { LONG } });
    const runs = Array.from({ length: 8 }, (_, n) =>
      box.run(`touch ${n}; until [ -e go ]; do sleep 0.2; done; echo ${n} \${#LONG}`),
    );
    await expect.poll(async () => (await box.files.list()).length, PATIENT).toBe(8);
    await box.files.write("go", "");
    expect((await Promise.all(runs)).map((result) => result.stdout)).toEqual(runs.map((_, n) => `${n} 80000\n`));
  });

  test("ends the jobs that came back with a snapshot's memory, and keeps its env", async ({ expect }) => {
    await using machine = await bareMachine();
    const before = await machine.provider.create({ env: { KEPT: "yes" } });
    await before.start("(setsid env -i sleep 7001 &); exec sleep 7002");
    const sleepers = () => machine.shell("grep -l '700[12]' /proc/[0-9]*/cmdline 2>/dev/null | wc -l");
    await expect.poll(sleepers, PATIENT).toBe("2\n");
    // As after a restore, the same machine gets another id.
    const after = await machine.provider.create();
    expect(after.generation).not.toBe(before.generation);
    await expect.poll(sleepers, PATIENT).toBe("0\n");
    expect(await after.jobs()).toEqual([]);
    expect((await after.run("echo $KEPT")).stdout).toBe("yes\n");
    await expect(before.run("true")).rejects.toMatchObject({ code: "SANDBOX_GONE", effect: "none" });
  });
});
