import type { Job } from "@sandport/core";
import { expect } from "vitest";
import type { AnySandbox } from "../suite/backend.ts";
import { type Case, type CaseOptions, pin } from "../suite/case.ts";
import { collect, expectBytes, failure, until } from "../suite/checks.ts";
import type { Trial } from "../suite/trial.ts";
import { sleeper } from "../suite/witnesses.ts";

const SHELL_GUEST: CaseOptions = { except: ["B"] };

/** A case for an image that has the means for a terminal. On any other, it checks the refusal. */
function onTerminal(title: string, run: (box: AnySandbox, t: Trial) => Promise<void>): Case {
  return pin("I1", title, SHELL_GUEST, async (t) => {
    const box = await t.box();
    if ((await box.run("script -V || command -v python3")).ok) return run(box, t);
    const { message } = await failure(box.run("true", { terminal: true }), "UNSUPPORTED", { effect: "none" });
    expect(message).toMatch(/python3 or util-linux/);
    t.notes.push("The image has no means for a terminal, so only the refusal was checked.");
  });
}

/** Types a line, and waits for what it prints. */
async function answer(job: Job, line: string, log: string | RegExp): Promise<void> {
  await job.write(`${line}\n`);
  await job.waitFor({ log });
}

export const terminalCases: readonly Case[] = [
  pin("D9", "any bytes reach standard input, in writes of any size, each in one request", async (t) => {
    const job = await (await t.box()).start("cat", { openStdin: true });
    const every = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    const writes = [Buffer.from("-n%s\\c"), Buffer.of(), every, Buffer.alloc(30_000, every), Buffer.of(0)];
    const [starts, inputs] = [t.wire.count("start"), t.wire.count("input")];
    for (const bytes of writes) await job.write(bytes);
    // The guest of 0.1.0 refuses the first, and is then sent file jobs.
    if (t.wire.count("input") - inputs > 1)
      expect([t.wire.count("start") - starts, t.wire.count("input") - inputs]).toEqual([0, 5]);
    const long = Buffer.alloc(5_000_000, every);
    await Promise.all([job.write(long), job.closeStdin()]);
    expectBytes((await collect(job.output())).stdout, Buffer.concat([...writes, long]));
  }),
  pin("D9", "a write that ends its job is no failure when its reply is lost", async (t) => {
    const box = await t.box();
    const job = await box.start("head -n 1", { openStdin: true });
    await job.write("la");
    t.wire.inject("start input", async (call) => {
      await call.send();
      await until("the job has ended", async () => (await box.job(job.id).poll()).end);
      return new Uint8Array();
    });
    await job.write("st\n");
    expect((await job.wait()).stdout).toBe("last\n");
    await failure(job.write("more"), "CONFLICT", { effect: "none" });
  }),

  onTerminal("a command has a controlling terminal of its size, with its own exit code and env", async (box) => {
    const script = '[ -t 0 ] && [ -t 1 ] && stty size </dev/tty && echo "$TERM $A $PWD" >&2; exit 7';
    const [given, standard] = [
      await box.run(script, { terminal: { cols: 101, rows: 33 }, env: { A: "a" }, cwd: "/" }),
      await box.run(["stty", "size"], { terminal: true }),
    ];
    expect(given).toMatchObject({ exitCode: 7, stdout: expect.stringMatching(/^33 101\r\n\S+ a \/\r\n$/), stderr: "" });
    expect(standard).toMatchObject({ exitCode: 0, stdout: "24 80\r\n" });
    expect(await box.run("seq 1 20000; kill -KILL $$", { terminal: true })).toMatchObject({
      exitCode: 137,
      stdout: expect.stringMatching(/\n20000\r\n$/),
    });
    await failure(box.run(["no-such-program"], { terminal: true }), "COMMAND_NOT_FOUND", { effect: "none" });
  }),
  onTerminal("Ctrl-C interrupts, and Ctrl-D or a close ends the input", async (box) => {
    for (const [ending, exitCode] of [
      ["\x03", 130],
      ["\x04", 0],
      [null, 0],
    ] as const) {
      const job = await box.start(["sed", "s/^/got /"], { terminal: true });
      await answer(job, "a", "got a");
      await (ending === null ? job.closeStdin() : job.write(ending));
      expect(await job.wait()).toMatchObject({ status: "exited", exitCode });
    }
  }),
  onTerminal("a shell has job control, and is resized from another handle", async (box, t) => {
    const child = sleeper(box);
    const job = await box.start('exec "$(command -v bash || echo sh)" -i', { terminal: true });
    await job.write(`${child.command}\n`);
    await child.reaches(1);
    await job.write("\x1a");
    await job.waitFor({ log: "Stopped" });
    const other = t.provider().connect(box.ref).job(job.id);
    await other.resize({ cols: 120, rows: 40 });
    await answer(other, "stty size", "40 120");
    expect(await job.cancel()).toMatchObject({ status: "cancelled", cleanup: { survivors: 0 } });
    expect(await child.count()).toBe(0);
  }),
  onTerminal("a password is not echoed", async (box) => {
    const job = await box.start('stty -echo; echo "Password:"; read -r word </dev/tty; echo "${#word} letters"', {
      terminal: true,
    });
    await job.waitFor({ log: "Password:" });
    await job.write("hunter2\r");
    expect((await job.wait()).stdout).toBe("Password:\r\n7 letters\r\n");
  }),
  pin("I1", "a size that makes no sense, and a job with no terminal, are refused", SHELL_GUEST, async (t) => {
    const box = await t.box();
    await failure(box.run("true", { terminal: { cols: 0, rows: 24 } }), "INVALID_INPUT");
    const job = await box.start("sleep 600");
    await failure(job.resize({ cols: 80, rows: 24 }), "CONFLICT", { effect: "none" });
    await job.cancel();
  }),

  pin("I2", "a signal reaches the job's process group once, and nothing else", SHELL_GUEST, async (t) => {
    const box = await t.box();
    const [member, bystander] = [sleeper(box), sleeper(box)];
    const other = await box.start(bystander.command);
    const script = `trap 'echo caught' USR1; ${member.command} & echo up; until read -r _; do :; done`;
    const job = await box.start(script, { openStdin: true });
    await Promise.all([member.reaches(1), bystander.reaches(1)]);
    t.wire.inject("start", "drop-reply");
    await job.signal("SIGUSR1");
    await t.wire.deliver("start");
    await member.reaches(0);
    await job.write("go\n");
    expect((await job.wait()).stdout).toBe("up\ncaught\n");
    await job.signal("SIGKILL");
    expect(await bystander.count()).toBe(1);
    await other.cancel();
    await failure(job.signal("SIGNOPE"), "INVALID_INPUT");
  }),
];
