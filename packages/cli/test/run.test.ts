import { createHash, randomBytes } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { succeeded, useUsers } from "./users.ts";

const newUser = useUsers();

describe.concurrent("run", () => {
  test("gives the command's own streams and exit code, keeps arguments as text, and leaves nothing", async () => {
    const user = await newUser();
    const script = 'printf "%s|" "$@"; echo oops >&2; exit 7';
    const outcome = await user.sandport("run", "--", "sh", "-c", script, "sh", "a b", "$HOME", "--help", "");
    expect(outcome).toEqual({ code: 7, stdout: "a b|$HOME|--help||", stderr: "oops\n" });
    expect(await user.sandboxes()).toEqual([]);
  });

  test("passes input and output along while the command runs", async () => {
    const { child, printed, done } = (await newUser()).start("run", "cat");
    child.stdin?.write("first\n");
    await printed(/first/);
    child.stdin?.end("second\n");
    expect(await done).toEqual({ code: 0, stdout: "first\nsecond\n", stderr: "" });
  });

  test("takes a secret from the caller's variables, and repeats no value that it is given by mistake", async () => {
    const user = await newUser({ TOKEN: "s3cret" });
    const run = (...flags: string[]) => user.sandport("run", ...flags, "--", "printenv", "TOKEN");
    const [good, unlisted, ...mistaken] = await Promise.all([
      run("--egress", "a.invalid,b.invalid", "--secret", "TOKEN@a.invalid", "--secret", "TOKEN@b.invalid"),
      run("--egress", "b.invalid", "--secret", "TOKEN@a.invalid", "--secret", "TOKEN@b.invalid"),
      run("--secret", "TOKEN=s3cret@a.invalid"),
      run("--secret", "s3cret@a.invalid"),
    ]);
    expect(succeeded(good)).toBe("sandport-TOKEN-placeholder\n");
    expect(unlisted.stderr).toContain("--secret TOKEN is for a.invalid, which --egress does not allow");
    for (const { code, stderr } of mistaken) {
      expect([code, stderr.includes("--secret"), stderr.includes("s3cret")]).toEqual([125, true, false]);
    }
  });

  test("carries any bytes both ways", async () => {
    const user = await newUser();
    const data = randomBytes(1_000_000);
    await writeFile(join(user.folder, "data"), data);
    const digest = succeeded(await user.sh("sandport run -- cat < data | sha256sum"));
    expect(digest).toContain(createHash("sha256").update(data).digest("hex"));
  });

  test("does not wait for input that never closes, or never ends", async () => {
    const user = await newUser();
    expect(await user.start("run", "--", "echo", "hi").done).toEqual({ code: 0, stdout: "hi\n", stderr: "" });
    expect(await user.sh("yes | sandport run -- head -n 1")).toEqual({ code: 0, stdout: "y\n", stderr: "" });
  });

  test("uploads, and downloads even after the command failed", async () => {
    const user = await newUser();
    const outcome = await user.sh(`
      mkdir project; echo data > project/in.txt; echo extra > note.txt
      sandport run --upload project --upload note.txt:docs/ --download out/all.txt --download out:copy --download none \\
        -- sh -c 'mkdir out; cat in.txt docs/note.txt > out/all.txt; exit 3'`);
    expect(outcome).toMatchObject({ code: 3, stderr: expect.stringContaining("none") });
    for (const path of ["out/all.txt", "copy/all.txt"]) {
      expect(await readFile(join(user.folder, path), "utf8")).toBe("data\nextra\n");
    }
  });

  test("lays --env over --env-file, and lets nothing else of the host in", async () => {
    const user = await newUser({ PASSED: "passed", SECRET: "secret" });
    await writeFile(join(user.folder, "vars"), '\ufeffexport A="from file"\r\nB=file # why\r\n');
    const args = ["--env-file", "vars", "-e", "B=x=y", "-e", "PASSED", "sh", "-c", 'echo "$A,$B,$PASSED,$SECRET"'];
    expect(succeeded(await user.sandport("run", ...args))).toBe("from file,x=y,passed,\n");
  });

  test("never takes a pipe that Node has emptied for a file with no variables", async () => {
    const user = await newUser();
    const refused = await user.sh("sandport run --env-file <(echo A=piped) -- printenv A");
    expect(refused).toMatchObject({ code: 125, stderr: expect.stringContaining("--dotenv") });
    expect(succeeded(await user.sh("sandport run --dotenv <(echo A=piped) -- printenv A"))).toBe("piped\n");
  });

  test("exits with 124 at a timeout, and with 127 when there is no such program", async () => {
    const user = await newUser();
    const late = await user.sandport("run", "--timeout", "0.3s", "--", "sleep", "600");
    expect(late).toMatchObject({ code: 124, stderr: expect.stringContaining("timed out after 0.3s") });
    const missing = await user.sandport("run", "--", "echo a | wc");
    expect(missing).toMatchObject({ code: 127, stderr: expect.stringContaining("sh -c") });
  });

  test.for([
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ] as const)("removes the sandbox on %s, quietly", async ([signal, code]) => {
    const user = await newUser();
    const { child, printed, done } = user.start("run", "--", "sh", "-c", "echo started; sleep 600");
    await printed(/started/);
    child.kill(signal);
    expect(await done).toEqual({ code, stdout: "started\n", stderr: "" });
    expect(await user.sandboxes()).toEqual([]);
  });

  test("leaves no sandbox even when it is killed", async () => {
    const user = await newUser();
    const { child, printed } = user.start("run", "--", "sh", "-c", "echo started; sleep 600");
    await printed(/started/);
    child.kill("SIGKILL");
    await vi.waitFor(async () => expect(await user.sandboxes()).toEqual([]), { timeout: 60_000, interval: 250 });
  });

  test("ends quietly when piped into head", async () => {
    const user = await newUser();
    const outcome = await user.sh('sandport run -- seq 1000000 | head -n 2; echo "${PIPESTATUS[0]}"');
    expect(outcome).toEqual({ code: 0, stdout: "1\n2\n141\n", stderr: "" });
    expect(await user.sandboxes()).toEqual([]);
  });
});
