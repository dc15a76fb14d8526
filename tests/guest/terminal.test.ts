// Real programs on a terminal, through each of the two relays that the guest can use.
import { existsSync } from "node:fs";
import { describe, test } from "vitest";
import { bareMachine, canStart } from "./bare-machine.ts";

const missing = ["script", "python3", "less"].filter((program) => !existsSync(`/usr/bin/${program}`));

async function machineWithout(...programs) {
  const machine = await bareMachine({ preamble: "PATH=/usr/bin" });
  for (const program of programs) await machine.shell(`mount --bind /dev/null /usr/bin/${program}`);
  return machine;
}

describe
  .skipIf((!canStart || missing.length > 0) && !process.env.CI)
  .concurrent("a terminal (needs unshare, script, python3, less)", () => {
    describe.each([
      ["script", []],
      ["Python", ["script"]],
    ])("through %s", (_, hidden) => {
      test("runs Python's REPL, which Ctrl-C interrupts and Ctrl-D ends", async ({ expect }) => {
        await using machine = await machineWithout(...hidden);
        const job = await (await machine.provider.create()).start(["python3", "-q"], { terminal: true });
        await job.waitFor({ log: ">>>" });
        await job.write("import time; print(6 * 7); time.sleep(600)\r");
        await job.waitFor({ log: /^42/ });
        await job.write("\x03");
        await job.waitFor({ log: ">>>", times: 2 });
        // Python would otherwise exit as if that Ctrl-C had ended it.
        await job.write("pass\r");
        await job.waitFor({ log: ">>>", times: 3 });
        await job.write("\x04");
        expect(await job.wait()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("KeyboardInterrupt") });
      });

      test("runs less, which shows more after a resize", async ({ expect }) => {
        await using machine = await machineWithout(...hidden);
        const box = await machine.provider.create();
        const job = await box.start("seq -f 'line %g.' 1 99 >text; less text", { terminal: { cols: 40, rows: 10 } });
        await job.waitFor({ log: "line 9." });
        await job.resize({ cols: 40, rows: 30 });
        await job.waitFor({ log: "line 29." });
        await job.write("q");
        expect(await job.wait()).toMatchObject({ exitCode: 0, stdout: expect.not.stringContaining("line 31.") });
      });

      test("gives all output and the exit code, takes given input, and ignores no signal", async ({ expect }) => {
        await using machine = await machineWithout(...hidden);
        const box = await machine.provider.create();
        const script = "grep SigIgn /proc/self/status; (trap '' HUP; sleep 600) & wc -l; seq 1 20000; kill -TERM $$";
        const { exitCode, stdout } = await box.run(script, { terminal: true, stdin: "a\nb\n" });
        expect([exitCode, stdout]).toEqual([143, expect.stringMatching(/SigIgn:\s0+\r\n.*2\r\n1\r\n.*\n20000\r\n$/s)]);
      });
    });

    test("is refused where the image has neither", async ({ expect }) => {
      await using machine = await machineWithout("script", "python3");
      await expect((await machine.provider.create()).run("touch ran", { terminal: true })).rejects.toMatchObject({
        code: "UNSUPPORTED",
        effect: "none",
      });
      expect(await machine.shell("ls /tmp/work")).toBe("");
    });
  });
