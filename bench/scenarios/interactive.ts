import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { openContext } from "sandport/code";
import { local } from "sandport/local";
import { takeTurns } from "../harness/measure.ts";
import { MB, versus } from "../harness/rows.ts";
import type { Scenario } from "../harness/scenario.ts";
import { echoIn } from "../harness/work.ts";
import { missingJupyter, startKernel } from "../peers/jupyter.ts";

const missingPython = async (): Promise<string | undefined> =>
  spawnSync("/usr/bin/python3", ["-V"]).status === 0 ? undefined : "python3";

export const keystroke: Scenario = {
  name: "keystroke",
  table: "speed",
  async *run({ quick, home }) {
    await using box = await local({ home }).create();
    const job = await box.start(["cat"], { terminal: true });
    const output = job.output()[Symbol.asyncIterator]();
    const type = async (): Promise<void> => {
      const [{ value }] = await Promise.all([output.next(), job.write("x")]);
      assert.equal(value.text, "x");
    };
    const { ours, run } = await takeTurns(
      { rounds: quick ? 10 : 100, warmUps: 3 },
      { ours: type, run: () => echoIn(box) },
    );
    yield versus("A keystroke and its echo, namespaces", ours, "a warm `run`", run, { within: 1 });
  },
};

export const cell: Scenario = {
  name: "cell",
  table: "speed",
  missing: missingPython,
  async *run({ quick, home }) {
    await using box = await local({ home }).create();
    for (const language of ["python", "javascript"] as const) {
      const context = await openContext(box, { language });
      const add = async (): Promise<void> => assert.equal((await context.run("1 + 1")).value?.["text/plain"], "2");
      const { ours, run } = await takeTurns(
        { rounds: quick ? 10 : 100, warmUps: 3 },
        { ours: add, run: () => echoIn(box) },
      );
      yield versus(`A cell of ${language}, namespaces`, ours, "a warm `run`", run, { within: 2 });
    }
  },
};

export const jupyterCell: Scenario = {
  name: "jupyter-cell",
  table: "speed",
  missing: async () => missingJupyter(),
  async *run({ quick, home, scratch }) {
    await using box = await local({ home }).create();
    await using kernel = startKernel(scratch);
    const context = await openContext(box, { language: "python" });
    const { ours, theirs } = await takeTurns(
      { rounds: quick ? 10 : 100, warmUps: 3 },
      {
        ours: async () => assert.equal((await context.run("1 + 1")).value?.["text/plain"], "2"),
        theirs: async () => assert.equal(await kernel.run("1 + 1"), "2"),
      },
    );
    yield versus("A cell of python, namespaces", ours, "a Jupyter kernel with no sandbox", theirs, undefined);
  },
};

/** Sends as many bytes as the first line asks for. Then it reads to the end, and says how many bytes came. */
const SERVER = `require("net").createServer({ allowHalfOpen: true }, (socket) => socket.once("data", (first) => {
  let received = first.length - first.indexOf(10) - 1;
  socket.write(Buffer.alloc(parseInt(first)));
  socket.on("data", (chunk) => (received += chunk.length)).on("end", () => socket.end("#" + received));
})).listen(8000)`;

async function exchange(port: number, down: number, up: Buffer): Promise<void> {
  const socket = connect({ host: "127.0.0.1", port, allowHalfOpen: true });
  let received = 0;
  let tail = "";
  socket.on("data", (chunk: Buffer) => {
    received += chunk.length;
    tail = (tail + chunk.toString("latin1", Math.max(chunk.length - 20, 0))).slice(-20);
  });
  socket.write(`${down}\n`);
  socket.end(up);
  await once(socket, "close");
  const receipt = `#${up.length}`;
  assert.deepEqual([received, tail.endsWith(receipt)], [down + receipt.length, true]);
}

export const tunnel: Scenario = {
  name: "tunnel",
  table: "speed",
  async *run({ quick, home }) {
    await using box = await local({ home }).create({ ports: [8000], workload: { command: ["node", "-e", SERVER] } });
    await using forward = await box.forward(8000);
    const published = await box.port(8000);
    const bytes = (quick ? 10 : 100) * MB;
    for (const [way, down, up] of [
      ["out", bytes, Buffer.of()],
      ["in", 0, Buffer.alloc(bytes)],
    ] as const) {
      const { ours, theirs } = await takeTurns(
        { rounds: quick ? 1 : 5 },
        { ours: () => exchange(forward.port, down, up), theirs: () => exchange(published.port, down, up) },
      );
      yield versus(`${bytes / MB} MB ${way} through \`forward\`, namespaces`, ours, "a published port", theirs, {
        within: 3,
      });
    }
  },
};
