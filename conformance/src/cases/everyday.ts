import { expect } from "vitest";
import { type Case, pin } from "../suite/case.ts";
import { collect, failure, sh, until } from "../suite/checks.ts";
import { gate, tally } from "../suite/witnesses.ts";
import { MiB } from "./samples.ts";

const PROCESS_LIST = String.raw`cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' '`;
const zeros = (mib: number): string => `dd if=/dev/zero bs=1048576 count=${mib} 2>/dev/null`;

export const everydayCases: readonly Case[] = [
  pin("R7", "a stream's command waits for its reader, which misses nothing", { except: ["B"] }, async (t) => {
    const box = await t.provider().create();
    const finished = tally(box);
    // More than the guest lets a command run ahead.
    const mib = 60;
    let bytes = 0;
    for await (const item of box.stream(`${zeros(mib)}; ${finished.mark}`)) {
      if (item.type === "end") expect({ truncated: false, ...item }).toMatchObject({ ok: true, truncated: false });
      else if (bytes === 0) {
        // Meanwhile a job with no reader prints twice as much.
        await box.run(zeros(2 * mib), { maxOutputBytes: 0 });
        expect(await finished.count(), "it finished before its reader").toBe(0);
      }
      if (item.type !== "end") bytes += item.data.length;
    }
    expect([bytes, await finished.count()]).toEqual([mib * MiB, 1]);
  }),
  pin("R7", "a gap in other output shows on the ending", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const { jobId } = await box.run(zeros(1));
    await until("its output has been dropped", async () => (await box.job(jobId).poll()).end?.truncated);
    expect((await collect(box.job(jobId).output())).end).toMatchObject({ ok: true, truncated: true });
  }),

  pin("R8", "no process list shows a script, an env value or stdin", { except: ["B"] }, async (t) => {
    const [inScript, inEnv, inStdin, inBoxEnv] = [t.unique(), t.unique(), t.unique(), t.unique()];
    const box = await t.provider().create({ env: { BOX_TOKEN: inBoxEnv } });
    const options = { env: { TOKEN: inEnv }, stdin: inStdin };
    for (const inheritEnv of [true, false]) {
      const { stdout } = await box.run(`${PROCESS_LIST} # ${inScript}`, { ...options, inheritEnv });
      expect(stdout).toContain("/cmdline");
      // A call's script may be in base64, but its name is not.
      for (const secret of [inScript, inEnv, inStdin, inBoxEnv, "sp_call"]) expect(stdout).not.toContain(secret);
    }
  }),
  pin("R8", "a process list shows a server once, and not the script that started it", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const job = await box.start("cd / && echo up && sleep 7654321 && echo down");
    await job.waitFor({ command: `${PROCESS_LIST} | grep -q 'sleep 765432[1]'` });
    expect((await sh(box, PROCESS_LIST)).match(/7654321/g)).toHaveLength(1);
    await job.cancel();
  }),

  pin("R9", "writes and a close take effect in the order made, with none awaited", { except: ["B4"] }, async (t) => {
    const job = await (await t.box()).start("cat", { openStdin: true });
    t.wire.inject("start input", "delay-request");
    const reused = Buffer.alloc(1);
    const letters = [..."abcdefghijklmnopqrst"];
    await Promise.all([...letters.map((letter) => job.write(reused.fill(letter))), job.closeStdin()]);
    expect(await job.wait()).toMatchObject({ exitCode: 0, stdout: letters.join("") });
  }),
  pin(
    "R9",
    "input behind a write that failed is not sent, and one taken back leaves no hole",
    { except: ["B4"] },
    async (t) => {
      const job = await (await t.box()).start("cat", { openStdin: true });
      t.wire.inject("start input", "deny");
      await Promise.all(
        [job.write("a"), job.write("b")].map((call) => failure(call, "ACCESS_DENIED", { effect: "none" })),
      );
      const aborted = (): Promise<unknown> => failure(job.write("d", { signal: AbortSignal.abort() }), "ABORTED");
      await Promise.all([job.write("c"), aborted(), job.write("e"), job.closeStdin()]);
      expect((await job.wait()).stdout).toBe("ce");
    },
  ),

  pin("R12", "USER and a UTF-8 LANG are set, and the caller's own win", { except: ["B"] }, async (t) => {
    const box = await t.box();
    expect(await sh(box, 'echo "$USER $LANG $PYTHONUNBUFFERED"')).toMatch(/^\S+ \S+\.UTF-?8 1\n$/i);
    const env = { USER: "me", LANG: "C", PYTHONUNBUFFERED: "" };
    expect((await box.run('echo "$USER $LANG $PYTHONUNBUFFERED"', { env })).stdout).toBe("me C \n");
  }),
  pin("R12", "the hostname resolves", async (t) => {
    const script = 'name=$(uname -n); getent hosts "$name" || grep -w -- "$name" /etc/hosts';
    expect(await (await t.box()).run(script)).toMatchObject({ exitCode: 0 });
  }),
  pin("R12", "/dev/stdin can be opened, whatever it is", { except: ["B4"] }, async (t) => {
    const box = await t.box();
    const job = await box.start("head -n 1 /dev/stdin", { openStdin: true });
    await job.write("open\n");
    const results = [
      await box.run("cat /dev/stdin"),
      await box.run("cat /dev/stdin", { stdin: "given" }),
      await job.wait(),
    ];
    expect(results).toMatchObject(["", "given", "open\n"].map((stdout) => ({ exitCode: 0, stdout })));
  }),
  pin("R12", "Python's output arrives as it is printed", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const hold = await gate(box);
    const python = `python3 -c "print('step 1'); open('${hold.pipe}').read()"`;
    const hasPython = (await box.run("command -v python3")).ok;
    if (!hasPython) t.notes.push("The image has no Python, so only the variable that it reads was checked.");
    const job = await box.start(hasPython ? python : `echo step $PYTHONUNBUFFERED; ${hold.wait}`);
    await job.waitFor({ log: "step 1" });
    await hold.open();
    expect(await job.wait()).toMatchObject({ exitCode: 0 });
  }),
];
