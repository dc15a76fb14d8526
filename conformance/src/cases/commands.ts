import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import { expect } from "vitest";
import { type Case, pin } from "../suite/case.ts";
import { collect, expectBytes, failure, sh } from "../suite/checks.ts";
import { gate, sleeper, tally } from "../suite/witnesses.ts";
import { AWKWARD_NAMES, AWKWARD_TEXT, EVERY_BYTE, KiB, MiB, numbers, printBytes } from "./samples.ts";

export const commandCases: readonly Case[] = [
  pin("C1", "a result has the exit code, and stdout apart from stderr", async (t) => {
    const result = await (await t.box()).run("echo out; echo err >&2; exit 3");
    expect(result).toMatchObject({ status: "exited", exitCode: 3, ok: false, truncated: false });
    expect(result).toMatchObject({ stdout: "out\n", stderr: "err\n" });
    expect(JSON.parse(JSON.stringify(result)), "plain data").toEqual(result);
  }),
  pin("C1", "codes that shells and wrappers reserve are ordinary results", async (t) => {
    const box = await t.box();
    for (const exitCode of [0, 1, 71, 124, 126, 127, 137, 255]) {
      const expected = { status: "exited", exitCode, ok: exitCode === 0, stdout: "", stderr: "" };
      expect(await box.run(`exit ${exitCode}`)).toMatchObject(expected);
    }
  }),
  pin("C1", "death by signal N is 128 + N, with nothing added to stderr", { except: ["B"] }, async (t) => {
    const box = await t.box();
    expect(await box.run("kill -TERM $$")).toMatchObject({ status: "exited", exitCode: 143, stderr: "" });
    expect(await box.run("kill -KILL $$")).toMatchObject({ status: "exited", exitCode: 137, stderr: "" });
  }),
  pin("C1", "every byte value comes through both streams", async (t) => {
    const print = printBytes(EVERY_BYTE);
    const { stdout, stderr } = await collect((await t.box()).stream(`${print}; ${print} >&2`));
    expectBytes(stdout, EVERY_BYTE);
    expectBytes(stderr, EVERY_BYTE);
  }),
  pin("C1", "CRLF, blank lines and a missing final newline are kept", async (t) => {
    const result = await (await t.box()).run(String.raw`printf '\n\na\r\nb\r\n\n\n'; printf ' c ' >&2`);
    expect(result).toMatchObject({ stdout: "\n\na\r\nb\r\n\n\n", stderr: " c " });
  }),
  pin("C1", "text keeps a byte order mark, and replaces only what is not UTF-8", async (t) => {
    const bytes = Buffer.concat([Buffer.from("\ufeffé"), Buffer.of(0xff), Buffer.from("🙂"), Buffer.of(0xe4, 0xb8)]);
    expect(await sh(await t.box(), printBytes(bytes))).toBe("\ufeffé\ufffd🙂\ufffd");
  }),
  pin("C1", "writing to /dev/stdout and /dev/stderr adds to the output", async (t) => {
    const result = await (await t.box()).run("echo a; echo b >/dev/stdout; echo c >&2; echo d >/dev/stderr; echo e");
    expect(result).toMatchObject({ stdout: "a\nb\ne\n", stderr: "c\nd\n" });
  }),
  pin("C1", "no signal starts out ignored", async (t) => {
    const script = (signal: string): string => `sh -c 'kill -${signal} $$; echo ignored ${signal}'`;
    const signals = ["HUP", "INT", "PIPE", "TERM", "USR1", "USR2", "ALRM"];
    // Its own handler for INT keeps bash from taking a child's death by INT for its own.
    const box = await t.box();
    expect(await sh(box, `trap : INT; ${signals.map(script).join("; ")}; echo end`)).toBe("end\n");
    // Some shells ignore QUIT in themselves, so the rest is read from the kernel, where it tells.
    expect((await box.run(["cat", "/proc/self/status"])).stdout).not.toMatch(/^SigIgn:\s*0*[1-9a-f]/m);
  }),
  pin("C1", "mergeOutput gives both streams as stdout, in the order written", async (t) => {
    const result = await (await t.box()).run("echo 1; echo 2 >&2; echo 3; echo 4 >&2", { mergeOutput: true });
    expect(result).toMatchObject({ stdout: "1\n2\n3\n4\n", stderr: "" });
  }),

  pin("C2", "arguments are never parsed", async (t) => {
    const words = [...AWKWARD_TEXT, ""];
    const { stdout } = await (await t.box()).run(["printf", "%s\\0", ...words]);
    expect(stdout.split("\0").slice(0, -1)).toEqual(words);
  }),
  pin("C2", "env values are never parsed", async (t) => {
    const env = Object.fromEntries([...AWKWARD_TEXT, ""].map((text, index) => [`V${index}`, text]));
    const names = Object.keys(env).map((name) => `"\${${name}-unset}"`);
    const { stdout } = await (await t.box()).run(`printf '%s\\0' ${names.join(" ")}`, { env });
    expect(stdout.split("\0").slice(0, -1)).toEqual(Object.values(env));
  }),
  pin("C2", "cwd is never parsed", async (t) => {
    const box = await t.box();
    await box.run(["mkdir", "-p", "--", ...AWKWARD_NAMES.map((name) => `./${name}`)]);
    for (const cwd of AWKWARD_NAMES) {
      expect((await box.run(["pwd", "-P"], { cwd })).stdout).toBe(`${posix.join(box.workdir, cwd)}\n`);
    }
    await box.run(["rmdir", "--", ...AWKWARD_NAMES.map((name) => `./${name}`)]);
  }),
  pin("C2", "a program's name is never parsed", async (t) => {
    const box = await t.box();
    const program = `./${t.unique()} a=b $x`;
    await box.run(["sh", "-c", `printf '#!/bin/sh\\necho ran\\n' >"$1"; chmod +x "$1"`, "sh", program]);
    expect(await box.run([program])).toMatchObject({ exitCode: 0, stdout: "ran\n" });
  }),
  pin("C2", "a script may end in a comment or a heredoc", async (t) => {
    const box = await t.box();
    expect(await sh(box, "echo a # it's the end")).toBe("a\n");
    expect(await sh(box, "cat <<'EOF'\n$x 'y\nEOF")).toBe("$x 'y\n");
  }),
  pin("C2", "a script that does not parse is a result, and harms nothing", async (t) => {
    const box = await t.box();
    for (const script of ["echo 'open", "fi )", "-x"]) {
      expect(await box.run(script)).toMatchObject({ status: "exited", ok: false, stderr: expect.stringMatching(/./) });
    }
    expect(await sh(box, "echo fine")).toBe("fine\n");
  }),
  pin("C2", "a script may be 1 MiB long", { except: ["B"] }, async (t) => {
    const script = `echo first\n${`# ${"it's ".repeat(200)}\n`.repeat(MiB / 1000)}echo last; cat`;
    expect(await sh(await t.box(), script)).toBe("first\nlast\n");
  }),
  pin("C2", "an argument and an env value may be 100 KiB long", async (t) => {
    const long = "it's é".repeat((100 * KiB) / 7);
    const result = await (await t.box()).run(["sh", "-c", 'printf %s "$1$LONG"', "sh", long], { env: { LONG: long } });
    expectBytes(Buffer.from(result.stdout), Buffer.from(long + long));
  }),

  pin("C3", "a missing program in array form is COMMAND_NOT_FOUND", async (t) => {
    const box = await t.box();
    const error = await failure(box.run(["no-such-program", "x"]), "COMMAND_NOT_FOUND", { effect: "none" });
    expect(error.message).toContain("no-such-program");
    await failure(box.run(["./no/such/program"]), "COMMAND_NOT_FOUND", { retryable: false });
  }),
  pin("C3", "start and stream report a missing program too", async (t) => {
    const box = await t.box();
    await failure(box.start(["no-such-program"]), "COMMAND_NOT_FOUND");
    await failure(collect(box.stream(["no-such-program"])), "COMMAND_NOT_FOUND");
  }),
  pin("C3", "a missing program in a script is exit code 127", async (t) => {
    expect(await (await t.box()).run("no-such-program")).toMatchObject({ status: "exited", exitCode: 127 });
  }),
  pin("C3", "a missing cwd is FILE_NOT_FOUND, and nothing runs", async (t) => {
    const box = await t.box();
    const runs = tally(box);
    await failure(box.run(runs.mark, { cwd: "no/such/folder" }), "FILE_NOT_FOUND", { effect: "none" });
    expect(await runs.count()).toBe(0);
  }),

  pin("C4", "commands share files, and not cd, export, set -e, umask or exit", async (t) => {
    const box = await t.box();
    const file = t.unique();
    const probe = 'false; echo "$PWD ${LEAK-none} $(umask)"';
    const before = await sh(box, probe);
    await box.run(`echo kept >${file}; cd /; export LEAK=1; set -e; umask 077; exit 9`);
    expect(await sh(box, `${probe}; cat ${file}`)).toBe(`${before}kept\n`);
    expect(before).toContain(`${box.workdir} none`);
  }),
  pin("C4", "a command that closes or redirects its streams harms no other", async (t) => {
    const box = await t.box();
    expect(await box.run("exec >&- 2>&- <&-; exit 4")).toMatchObject({ exitCode: 4, stdout: "" });
    await box.run("for fd in 3 4 5 6 7 8 9; do (echo junk >&$fd) 2>/dev/null; done");
    expect(await sh(box, "echo fine")).toBe("fine\n");
  }),
  pin("C4", "fifty at once mix no output, wait for no other, and hold up no cancel", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const [arrived, holder, hold] = [tally(box), sleeper(box), await gate(box)];
    // All fifty read one pipe, which ends for them when the job that holds it open is cancelled.
    const job = await box.start(`exec 3<>${hold.pipe}; echo holding; ${holder.command}`);
    await job.waitFor({ log: "holding" });
    const names = Array.from({ length: 50 }, (_, index) => `n${index}`);
    const script = (name: string): string =>
      `echo ${name}; { ${arrived.mark}; read -r _; } <${hold.pipe}; echo ${name} >&2`;
    const results = Promise.all(names.map((name) => box.run(script(name))));
    await Promise.race([arrived.reaches(50, 240_000), results]);
    expect(await job.cancel()).toMatchObject({ status: "cancelled" });
    expect((await results).map(({ stdout, stderr }) => stdout + stderr)).toEqual(names.map((n) => `${n}\n${n}\n`));
  }),

  pin("C6", "standard input is empty unless given", async (t) => {
    expect(await (await t.box()).run(["cat"])).toMatchObject({ exitCode: 0, stdout: "" });
  }),
  pin("C6", "a script cannot read itself from standard input", async (t) => {
    expect(await sh(await t.box(), "cat\necho after")).toBe("after\n");
  }),
  pin("C6", "standard input is binary-safe, small or large", { except: ["B4"] }, async (t) => {
    const box = await t.box();
    for (const stdin of [EVERY_BYTE, randomBytes(300 * KiB)]) {
      expectBytes((await collect(box.stream(["cat"], { stdin }))).stdout, stdin);
    }
  }),
  pin("C6", "a command need not read its input", { except: ["B4"] }, async (t) => {
    const result = await (await t.box()).run("echo done", { stdin: numbers(30_000) });
    expect(result).toMatchObject({ exitCode: 0, stdout: "done\n", stderr: "" });
  }),
  pin("C6", "open input takes writes in order until it is closed", { except: ["B4"] }, async (t) => {
    const job = await (await t.box()).start(["cat"], { openStdin: true });
    await job.write("first\n");
    await job.waitFor({ log: "first" });
    await job.write(EVERY_BYTE);
    await job.closeStdin();
    expectBytes((await collect(job.output())).stdout, Buffer.concat([Buffer.from("first\n"), EVERY_BYTE]));
  }),
];
