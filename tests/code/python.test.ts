import { expect, test } from "vitest";
import { describeUnless } from "../support/requirements.ts";
import { missingFromPython, sandboxFor } from "./sandbox.ts";

describeUnless(missingFromPython(), "Python", () => {
  const shared = sandboxFor("python");

  test("gives the last expression, unless it is None or ends in a semicolon", async () => {
    const { text } = await shared.open();
    const cells = ["x = 6\nx * 7", "_", "'a'", "None", "x;", "", "# nothing", "if x:\n    x"];
    expect(await Promise.all(cells.map(text))).toEqual(["42", "42", "'a'", ...Array(5).fill(undefined)]);
  });

  test("shows a traceback with the cells' lines and nothing of its own", async () => {
    const { run, text } = await shared.open();
    await run("def fail():\n    raise ValueError('no')");
    const traceback = (cell, line) =>
      `Traceback (most recent call last):\n  File "<cell ${cell}>", line 1, in <module>\n    ${line}\n`;
    const inner = `  File "<cell 1>", line 2, in fail\n    raise ValueError('no')\nValueError: no\n`;
    const { error } = await run("fail()");
    // Newer Pythons underline part of a line.
    const plain = (text) => text.replace(/^ *[~^]+\n/gm, "");
    expect([error.name, error.message, plain(error.traceback)]).toEqual([
      "ValueError",
      "no",
      traceback(2, "fail()") + inner,
    ]);
    expect(plain(await text("await fail()"))).toBe(traceback(3, "await fail()") + inner);
    expect(await text("print('ran')\n1 +")).toMatch(/^ {2}File "<cell 4>", line 2\n[\s\S]+SyntaxError/);
    expect(await text("raise SystemExit(2)")).toMatch(/SystemExit: 2/);
    expect(await text("input()")).toMatch(/EOFError/);
    expect(await text("fail.__name__")).toBe("'fail'");
  });

  test("awaits at the top level, keeps tasks between cells, and cancels a cell that times out", async () => {
    const { run, text } = await shared.open();
    await run(
      "import asyncio\nqueue = asyncio.Queue()\nawait asyncio.sleep(0)\ntask = asyncio.create_task(queue.get())",
    );
    expect(await text("queue.put_nowait(7)\nawait task")).toBe("7");
    const loop = "n = 0\nwhile True:\n    await asyncio.sleep(0.01)\n    n += 1";
    expect(await run(loop, { timeoutMs: 300 })).toMatchObject({ status: "timed-out", stateLost: false });
    expect(await text("n = 0\nawait asyncio.sleep(0.1)\nn")).toBe("0");
    expect(await text("asyncio.run(asyncio.sleep(0, 5))")).toBe("5");
    expect(await text("await asyncio.sleep(0, 6)")).toBe("6");
  });

  test("imports the workdir's modules, which cannot replace its own, and runs a process pool", async () => {
    await shared.box.files.writeMany({ "own/helper.py": "answer = 42", "own/select.py": "raise RuntimeError" });
    const { text } = await shared.open({ cwd: "own" });
    expect(await text("import helper\nhelper.answer")).toBe("42");
    const pool =
      "import multiprocessing as m\ndef double(n): return 2 * n\nwith m.get_context('fork').Pool(2) as p: r = p.map(double, [1, 2])\nr";
    expect(await text(pool)).toBe("[2, 4]");
  });

  test("asks a value for its forms, and passes over one that fails", async () => {
    const { run } = await shared.open();
    const result = await run(`class Rich:
    def __repr__(self): return "rich"
    def _repr_png_(self): return b"\\x00\\xff", {"width": 1}
    def _repr_json_(self): return {"a": 1}
    def _repr_html_(self): raise KeyError("broken")
    def _repr_mimebundle_(self, include, exclude): return {"text/csv": "a,b"}
display(Rich)
Rich()`);
    expect(result.displays).toEqual([{ "text/plain": "<class '__main__.Rich'>" }]);
    expect(result.value).toEqual({
      "text/plain": "rich",
      "image/png": "AP8=",
      "application/json": '{"a": 1}',
      "text/csv": "a,b",
    });
    expect(result.stderr).toBe("Rich._repr_html_ failed: KeyError('broken')\n");
  });

  test("names the signal of a crash, and keeps what was printed before it", async () => {
    const { run } = await shared.open();
    const result = await run("import ctypes\nprint('before')\nctypes.string_at(0)");
    expect(result).toMatchObject({ status: "crashed", stdout: "before\n", stateLost: true });
    expect(result.error.message).toContain("SIGSEGV");
  });
});

describeUnless(missingFromPython("matplotlib", "pandas"), "Python's data libraries", () => {
  const shared = sandboxFor("python");

  /** Wide or tall, by the PNG's own header. */
  function shapeOf(forms) {
    const png = Buffer.from(forms["image/png"], "base64");
    expect(png.toString("latin1", 0, 8)).toBe("\x89PNG\r\n\x1a\n");
    return png.readUInt32BE(16) > png.readUInt32BE(20) ? "wide" : "tall";
  }

  test("give each figure once and in order, and a table as HTML", async () => {
    const { run } = await shared.open();
    const [wide, tall] = [
      "plt.figure(figsize=(4, 1)); plt.plot([1, 2])",
      "plt.figure(figsize=(1, 4)); plt.plot([1, 2])",
    ];
    const shown = await run(
      `import matplotlib\nmatplotlib.use("Agg")\nimport matplotlib.pyplot as plt\n${wide}\nplt.show()\ndisplay(1)\n${tall};`,
    );
    expect(shown).toMatchObject({ status: "ok", displays: [{}, { "text/plain": "1" }, {}] });
    expect([shapeOf(shown.displays[0]), shapeOf(shown.displays[2])]).toEqual(["wide", "tall"]);

    const asValue = await run(`${tall}\nplt.gcf()`);
    expect([shapeOf(asValue.value), asValue.displays]).toEqual(["tall", []]);
    const broken = await run(`${wide}\nplt.title("$\\\\nonsense$")`);
    expect([broken.status, (await run("1")).status]).toEqual(["error", "ok"]);

    const table = await run(
      `import pandas as pd\nframe = pd.DataFrame({"city": ["Zürich"], "n": [3]})\nframe.plot.bar()\nframe`,
    );
    expect(table.value["text/html"]).toMatch(/<table[\s\S]+<td>Zürich<\/td>/);
    expect(table.value["text/plain"]).toMatch(/Zürich +3/);
    expect(table.displays.map(shapeOf)).toEqual(["wide"]);
  });
});
