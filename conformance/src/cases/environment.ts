import type { RunOptions } from "@sandport/core";
import { expect } from "vitest";
import type { AnySandbox } from "../suite/backend.ts";
import { type Case, pin } from "../suite/case.ts";
import { sh } from "../suite/checks.ts";
import { AWKWARD_TEXT } from "./samples.ts";

async function envOf(box: AnySandbox, options?: RunOptions): Promise<Record<string, string>> {
  const { stdout } = await box.run(["cat", "/proc/self/environ"], options);
  const entries = stdout.split("\0").slice(0, -1);
  return Object.fromEntries(entries.map((entry) => [entry.slice(0, entry.indexOf("=")), entry.replace(/^.*?=/, "")]));
}

export const environmentCases: readonly Case[] = [
  pin("C5", "a command's env lies over the sandbox's, on every handle", { except: ["B4"] }, async (t) => {
    const odd = AWKWARD_TEXT.join("");
    const made = await t.provider().create({ env: { A: "box", B: "box", C: "box", ODD: odd, NONE: undefined } });
    const box = t.provider().connect(made.ref);
    const env = await envOf(box, { env: { B: "command", C: null, D: "command", A: undefined } });
    expect(env).toMatchObject({
      A: "box",
      B: "command",
      D: "command",
      ODD: odd,
      PATH: expect.stringContaining("/bin"),
    });
    expect(Object.keys(env).filter((name) => name === "C" || name === "NONE")).toEqual([]);
    expect(await envOf(box, { inheritEnv: false })).not.toHaveProperty("A");
  }),
  pin("C5", "nothing of the host's environment enters", async (t) => {
    const secret = t.unique("secret");
    t.setEnv(secret.replace("-", "_"), secret);
    const box = await t.provider().create();
    expect((await box.run("cat /proc/self/environ /proc/[0-9]*/environ")).stdout).not.toContain(secret);
    expect(await envOf(box)).toHaveProperty("PATH");
  }),
  pin("C5", "HOME, TMPDIR, TMP and TEMP are writable", async (t) => {
    const script = `for dir in "$HOME" "$TMPDIR" "$TMP" "$TEMP"; do [ "$dir" ] && : >"$dir/${t.unique()}" && echo ok; done`;
    expect(await sh(await t.box(), script)).toBe("ok\n".repeat(4));
  }),
  pin("C5", "a HOME, TMPDIR or SHELL that the caller pins is kept", async (t) => {
    const env = { HOME: "/no/such/home", TMPDIR: "/no/such/tmp", SHELL: "/no/such/shell" };
    expect(await envOf(await t.box(), { env })).toMatchObject(env);
  }),
  pin("C5", "inheritEnv false starts from PATH alone", async (t) => {
    const env = await envOf(await t.box(), { inheritEnv: false, env: { ONLY: "this" } });
    expect(env).toMatchObject({ ONLY: "this", PATH: expect.stringContaining("/bin") });
    expect(Object.keys(env).filter((name) => /^(HOME|TMPDIR|TMP|TEMP|USER|HOSTNAME|LANG)$/.test(name))).toEqual([]);
  }),
  pin("C5", "a command's PATH finds its program, and disturbs nothing else", async (t) => {
    const box = await t.box();
    const bin = `${box.workdir}/${t.unique("bin")}`;
    await sh(box, `mkdir ${bin}; printf '#!/bin/sh\\necho mine\\n' >${bin}/cat; chmod +x ${bin}/cat`);
    expect(await box.run(["cat"], { env: { PATH: bin } })).toMatchObject({ exitCode: 0, stdout: "mine\n" });
    expect(await box.run("echo $PATH", { env: { PATH: "/nowhere" } })).toMatchObject({ stdout: "/nowhere\n" });
  }),
  pin("C5", "names that shell programs use for themselves reach the command unchanged", async (t) => {
    const names = [..."abcdefghijklmnopqrstuvwxyz", "id", "dir", "job", "pid", "cwd", "status", "CDPATH", "LC_ALL"];
    const env = Object.fromEntries(names.map((name) => [name, name === "LC_ALL" ? "C" : `/${name} value`]));
    expect(await envOf(await t.box(), { env })).toMatchObject(env);
  }),
  pin("C5", "no sandbox env disturbs the guest", { except: ["B4"] }, async (t) => {
    const env = { PATH: "/nowhere", IFS: "/e1", TMPDIR: "/nowhere", HOME: "/nowhere", CDPATH: "/", TAR_OPTIONS: "-?" };
    const box = await t.provider().create({ env, files: { "a/b": "text" } });
    expect(await sh(box, 'read -r line <a/b; echo "$PATH"')).toBe("/nowhere\n");
    expect(await box.files.list("a")).toMatchObject([{ name: "b", size: 4 }]);
    expect(await box.run("/bin/sleep 600", { timeoutMs: 200 })).toMatchObject({ status: "timed-out" });
  }),
];
