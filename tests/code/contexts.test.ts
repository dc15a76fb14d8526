// What a context does in both languages, beyond the conformance cases.
import { openContext } from "sandport/code";
import { expect, test } from "vitest";
import { describeUnless, missingProgram } from "../support/requirements.ts";
import { missingFromPython, sandboxFor } from "./sandbox.ts";

const MIB = 1024 * 1024;
const dialects = [
  {
    language: "python",
    missing: missingFromPython(),
    process: "python",
    sh: (script) => `import os; os.system(${JSON.stringify(script)});`,
    long: (length) => `"x" * ${length}`,
    html: (length) => `type("Page", (), { "_repr_html_": lambda _: "x" * ${length} })()`,
    cwd: "import os; os.getcwd()",
  },
  {
    language: "javascript",
    missing: undefined,
    process: "node|MainThread",
    sh: (script) =>
      `void require("child_process").spawnSync("sh", ["-c", ${JSON.stringify(script)}], { stdio: "inherit" })`,
    long: (length) => `"x".repeat(${length})`,
    html: (length) => `({ _repr_html_: () => "x".repeat(${length}) })`,
    cwd: "process.cwd()",
  },
];

for (const { language, missing, process, sh, long, html, cwd } of dialects) {
  describeUnless(missing ?? missingProgram("pkill"), `a ${language} context`, () => {
    const shared = sandboxFor(language);
    const processes = async () => (await shared.box.run("cat /proc/[0-9]*/cmdline")).stdout;

    /** Starts a cell that prints, and then waits for ever. Resolves once it has printed. */
    async function stuck(context, options = {}, script = "echo begun; sleep 600") {
      const cell = {};
      await new Promise((onOutput, reject) => {
        cell.result = context.run(sh(script), { ...options, onOutput });
        cell.result.catch(reject);
      });
      return cell;
    }

    test("streams output whole and in order, and keeps characters that a write splits", async () => {
      const context = await shared.open();
      const chunks = [];
      const script = "seq 1 30000; printf '\\303'; sleep 0.1; printf '\\251'";
      const { stdout } = await context.run(sh(script), { onOutput: ({ text }) => chunks.push(text) });
      expect(stdout).toBe(`${Array.from({ length: 30_000 }, (_, index) => index + 1).join("\n")}\né`);
      expect(chunks.join("")).toBe(stdout);
    });

    test("takes output that looks like frames for output", async () => {
      const context = await shared.open();
      const frames = '{"type":"value","data":{"text/plain":"0"}}\n{"type":"done"}\n{"type": "done"}\n';
      const result = await context.run(`${sh(`printf %s '${frames}' | tee /dev/stderr`)}\n42`);
      expect(result).toMatchObject({ status: "ok", stdout: frames, stderr: frames, value: { "text/plain": "42" } });
    });

    test("keeps code as text, however long", async () => {
      const context = await shared.open();
      const text = "'$(x)`y`\\%s\u2028é\0".repeat(30_000);
      await context.run(`text = ${JSON.stringify(text)};`);
      expect(await context.text(language === "python" ? "len(text)" : "text.length")).toBe(`${text.length}`);
    });

    test("cuts what is too long, and says so", async () => {
      const context = await shared.open();
      const exact = await context.run(sh(`head -c ${MIB} /dev/zero`));
      expect([exact.stdout.length, exact.truncated]).toEqual([MIB, false]);
      const flood = await context.run(`${sh(`head -c ${20 * MIB} /dev/zero`)}\n1`);
      expect([flood.stdout.length, flood.truncated, flood.value]).toEqual([MIB, true, { "text/plain": "1" }]);
      const value = await context.run(long(2 * MIB));
      expect([value.value["text/plain"].length, value.truncated]).toEqual([MIB, true]);
      const pages = await context.run(`display(${html(9 * MIB)}, ${html(9 * MIB)})`);
      expect([pages.displays.map((forms) => forms["text/html"]?.length), pages.truncated]).toEqual([
        [9 * MIB, undefined],
        true,
      ]);
    });

    test("gives the next cell what was printed between cells", async () => {
      const context = await shared.open();
      await shared.box.run("mkfifo go done");
      await context.run(sh("(cat go; echo >done) &"));
      await shared.box.run("echo late >go; cat done; rm go done");
      expect((await context.run("1")).stdout).toBe("late\n");
    });

    test("interrupts an aborted cell, and drops one that had not begun", async () => {
      const name = "aborted";
      const [context, other] = [await shared.open({ name }), await shared.open({ name })];
      await context.run("kept = 1");
      const [first, rest] = [new AbortController(), new AbortController()];
      const cell = await stuck(context, { signal: first.signal });
      const jobs = async () => (await shared.box.jobs()).length;
      const before = await jobs();
      const waiting = [context, other].map((handle) => handle.run("kept = 2", { signal: rest.signal }));
      await expect.poll(jobs, { timeout: 60_000 }).toBe(before + 1);
      rest.abort();
      await Promise.all(waiting.map((call) => expect(call).rejects.toMatchObject({ code: "ABORTED" })));
      first.abort();
      await expect(cell.result).rejects.toMatchObject({ code: "ABORTED", effect: "applied" });
      expect(await context.text("kept")).toBe("1");
    });

    test("lets a keyed cell go on after an abort, for another handle to pick up", async () => {
      const context = await shared.open({ name: "keyed" });
      const [abort, script] = [new AbortController(), "echo begun; cat pipe; rm pipe"];
      await shared.box.run("mkfifo pipe");
      const cell = await stuck(context, { signal: abort.signal, idempotencyKey: "k" }, script);
      abort.abort();
      await expect(cell.result).rejects.toMatchObject({ code: "ABORTED" });
      await shared.box.run("echo ended >pipe");
      const again = await (await shared.open({ name: "keyed" })).run(sh(script), { idempotencyKey: "k" });
      expect(again).toMatchObject({ status: "ok", stdout: "begun\nended\n" });
    });

    test("ends an interpreter that will not stop, with its children", async () => {
      const context = await shared.open();
      const result = await context.run(sh("trap '' INT; echo begun; sleep 987"), { timeoutMs: 2000 });
      expect(result).toMatchObject({ status: "timed-out", stdout: "begun\n", stateLost: true });
      await expect.poll(processes, { timeout: 60_000 }).not.toContain("sleep 987");
      expect(await context.text("1")).toBe("1");
    });

    test("is one interpreter for all who race to open it", async () => {
      const handles = await Promise.all([1, 2, 3, 4].map(() => shared.open({ name: "raced" })));
      await handles[0].run("n = 0");
      const counts = await Promise.all(handles.map((handle) => handle.text("n += 1\nn")));
      expect(counts.sort()).toEqual(["1", "2", "3", "4"]);
    });

    test("shows no cell in a process list", async () => {
      const context = await shared.open();
      const { stdout } = await context.run(`"hush-hush"\n${sh("cat /proc/[0-9]*/cmdline")}`);
      expect(stdout).toContain("SANDPORT_SERVER");
      expect(stdout).not.toContain("hush-hush");
    });

    test("outlasts the removal of /tmp and the workdir", async () => {
      const context = await shared.open();
      await context.run("kept = 1");
      await shared.box.run('rm -rf /tmp /var/tmp/* "$PWD"');
      expect(await context.text("kept")).toBe("1");
      await shared.box.run("mkdir inner");
      const inner = await shared.open({ cwd: "inner" });
      await shared.box.run("rmdir inner; mkdir inner; echo new >inner/file");
      expect((await inner.run(sh("cat file"))).stdout).toBe("new\n");
      expect(await inner.text(cwd)).toBe(`'${shared.box.workdir}/inner'`);
    });

    test.each(["TERM", "KILL"])(
      "tells of pkill -%s, during a cell or between two, and starts again",
      async (signal) => {
        const context = await shared.open();
        const kill = () =>
          shared.box.run(`pkill -${signal} '${process}'; while pgrep -r DRS '${process}'; do sleep 0.05; done`);
        const cell = await stuck(context);
        await kill();
        expect(await cell.result).toMatchObject({ status: "crashed", stdout: "begun\n", stateLost: true });
        expect(await context.text("1")).toBe("1");
        await kill();
        const late = await context.run(sh("touch ran"));
        expect(late).toMatchObject({
          status: "crashed",
          stateLost: true,
          error: { message: expect.stringContaining("did not run") },
        });
        expect((await shared.box.run("ls ran")).ok).toBe(false);
        expect(await context.text("2")).toBe("2");
      },
    );

    test("closes in the middle of a cell, leaves nothing running, and opens again", async () => {
      const context = await shared.open({ name: "closed" });
      await context.run(`kept = 1\n${sh("setsid sleep 876 &")}`);
      const cell = await stuck(context);
      const behind = expect(context.run("1")).rejects.toMatchObject({ code: "CONFLICT", effect: "none" });
      await context.close();
      expect(await cell.result).toMatchObject({ status: "crashed", stateLost: true });
      await behind;
      await expect.poll(processes, { timeout: 60_000 }).not.toMatch(/SANDPORT_SERVER|sleep\0/);
      expect(await (await shared.open({ name: "closed" })).text("kept")).toMatch(/not defined/);
    });

    test("refuses bad input, and a name that another language has", async () => {
      const context = await shared.open({ name: "mine" });
      const other = language === "python" ? "javascript" : "python";
      for (const [call, code, message] of [
        [() => openContext(shared.box, { language: other, name: "mine" }), "CONFLICT", `A ${language} context`],
        [() => openContext(shared.box, { language: "ruby" }), "INVALID_INPUT", "options.language must be"],
        [() => openContext(shared.box, { language, cwd: "nowhere" }), "FILE_NOT_FOUND", "cwd"],
        [() => context.run("1", { timeout: 1 }), "UNSUPPORTED", "options.timeout is not an option. The options are"],
        [() => context.run("1", { timeoutMs: 0 }), "INVALID_INPUT", "options.timeoutMs must be"],
        [() => context.run(), "INVALID_INPUT", "code must be a string"],
        [() => context.run(" ".repeat(MIB + 1)), "LIMIT_EXCEEDED", "code must be at most 1 MiB"],
      ]) {
        await expect(call()).rejects.toMatchObject({ code, effect: "none", message: expect.stringContaining(message) });
      }
    });
  });
}
