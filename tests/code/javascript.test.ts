import { expect, test } from "vitest";
import { sandboxFor } from "./sandbox.ts";

const shared = sandboxFor("javascript");

test("gives the last value, and lets a constant be declared again", async () => {
  const { text } = await shared.open();
  const cells = ["const x = 1", "const x = await 6; x * 7", "{ a: 1, b: [2n] }", "{ let y = 1; y }", "null", "-0", ""];
  expect(await Promise.all(cells.map(text))).toEqual([
    undefined,
    "42",
    "{ a: 1, b: [ 2n ] }",
    "1",
    "null",
    "-0",
    undefined,
  ]);
});

test("loads modules in every way, from the workdir", async () => {
  await shared.box.files.writeMany({
    "a.mjs": "export default 1; export const b = 2",
    "node_modules/c/index.js": "exports.c = 3",
  });
  const { text } = await shared.open();
  await text('import a, { b as two } from "./a.mjs"\nimport * as path from "node:path"\nimport "c"');
  expect(await text('[a, two, require("c").c, (await import("c")).c, path.sep]')).toBe("[ 1, 2, 3, 3, '/' ]");
  expect(await text('let os = 1\nimport("node:os")\n"import(x) await y"')).toBe("'import(x) await y'");
  expect(await text('import "missing"')).toMatch(/Cannot find package 'missing'/);
});

test("leaves a function's text able to run elsewhere", async () => {
  const { text } = await shared.open();
  const code = "async function sum() { let n = await 1; for await (const i of [2, 3]) n += i; return n }";
  expect(await text(`${code}\nawait require("vm").runInNewContext("(" + sum + ")()")`)).toBe("6");
});

test("shows a traceback with the cells' lines and nothing of its own", async () => {
  const { run, text } = await shared.open();
  await run('import {\n  sep,\n} from "path"\nfunction fail() { throw new RangeError("no") }');
  const traceback = "RangeError: no\n    at fail (cell-1:4)\n    at cell-2:2";
  expect((await run("await 1\nfail()")).error).toEqual({ name: "RangeError", message: "no", traceback });
  expect(await text("\n1 + )")).toBe("SyntaxError: Unexpected token ')'\n    at cell-3:2");
  expect((await run("throw 'text'")).error.message).toBe("text");
});

test("prints an exception that nothing catches, and goes on", async () => {
  const { run } = await shared.open();
  const result = await run('Promise.reject(new Error("stray")); 1');
  expect(result).toMatchObject({ status: "ok", stderr: expect.stringMatching(/^Error: stray/), stateLost: false });
});

test.each([
  ["a loop after an await", "await sleep(1); for (;;) n++"],
  ["a loop of promises", "for (;;) n += await 1"],
  ["a loop that catches", "await (async () => { for (;;) try { await sleep(5) } catch {} finally { n++ } })()"],
  ["an endless iterator", "for await (const _ of every(5)) n++"],
])("a timeout stops %s for good", async (_, code) => {
  const { run, text } = await shared.open();
  await run('import { setTimeout as sleep, setInterval as every } from "timers/promises"; let n = 0');
  expect(await run(code, { timeoutMs: 200 })).toMatchObject({ status: "timed-out", stateLost: false });
  expect(await text("n = 0; await sleep(100); n")).toBe("0");
});
