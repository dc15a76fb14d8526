// Runs cells in the global scope, and sends frames for what they give.
import { Socket } from "node:net";
import { Worker } from "node:worker_threads";
import type { Frame } from "../frames.ts";
import { describe, formsOf } from "./display.ts";
import { evaluate } from "./evaluate.ts";
import { abandonWaits, beginWaits, runtime } from "./runtime.ts";
import { FRAMES, INTERRUPTS, onLines, REQUESTS, type Request, STOP, unlessGone, writeLine } from "./wiring.ts";

const TEXT_CHARACTERS = 1024 * 1024;
const DISPLAY_CHARACTERS = 16 * 1024 * 1024;

/** Stops whatever the main thread is running, unless the cell has ended meanwhile. */
const LOOP_BREAKER = `
  const session = new (require("node:inspector").Session)();
  new (require("node:net").Socket)({ fd: ${INTERRUPTS} }).on("data", (cell) => {
    if (Atomics.load(require("node:worker_threads").workerData, 0) !== parseInt(cell)) return;
    session.connectToMainThread();
    session.post("Runtime.terminateExecution");
    session.disconnect();
  });`;

/** The number of the cell that is running, or 0. */
const current = new Int32Array(new SharedArrayBuffer(4));
let count = 0;
let room = 0;
let dropped = false;
let cwd = process.cwd();

function send(frame: Frame): void {
  writeLine(FRAMES, JSON.stringify(frame));
}

function cut(text: string): string {
  if (text.length > TEXT_CHARACTERS) send({ type: "truncated" });
  return text.slice(0, TEXT_CHARACTERS);
}

function show(type: "display" | "value", value: unknown): void {
  const data: Record<string, string> = {};
  for (const [mime, whole] of Object.entries(formsOf(value))) {
    const text = mime === "text/plain" ? cut(whole) : whole;
    const size = Buffer.byteLength(JSON.stringify([mime, text]));
    // However much was displayed, the value's text still comes.
    if (size <= room || (type === "value" && mime === "text/plain")) {
      data[mime] = text;
      room -= size;
    } else if (!dropped) {
      dropped = true;
      send({ type: "truncated" });
    }
  }
  if (Object.keys(data).length > 0) send({ type, data });
}

function report(thrown: unknown): void {
  const { name, message, traceback } = describe(thrown);
  send({ type: "error", name: cut(name), message: cut(message), traceback: cut(traceback) });
}

async function run(code: string): Promise<void> {
  const cell = ++count;
  Atomics.store(current, 0, cell);
  room = DISPLAY_CHARACTERS;
  dropped = false;
  // The folder may have been removed and made again.
  unlessGone(() => process.chdir(cwd));
  beginWaits();
  const { threw, value } = await evaluate(code, `cell-${cell}`);
  if (Atomics.load(current, 0) !== cell) return;
  try {
    if (threw) report(value);
    else if (value !== undefined) show("value", value);
  } catch (error) {
    report(error);
  }
  // A turn of the loop lets unhandled rejections be printed with the cell that made them.
  setImmediate(() => finish(cell));
}

function stop(): void {
  const cell = Atomics.load(current, 0);
  if (cell === 0) return;
  abandonWaits();
  finish(cell);
}

function finish(cell: number): void {
  if (Atomics.compareExchange(current, 0, cell, 0) !== cell) return;
  cwd = unlessGone(process.cwd) ?? cwd;
  send({ type: "done" });
}

delete process.env.SANDPORT_INTERPRETER;
process.execArgv = [];
// Otherwise Node holds output back once a pipe is full, until after the cell.
for (const stream of [process.stdout, process.stderr]) Reflect.get(stream, "_handle").setBlocking(true);
Object.defineProperty(globalThis, "__sandport", { value: runtime });
Object.assign(globalThis, {
  display(...values: unknown[]): void {
    for (const value of values) show("display", value);
  },
});
process.on("uncaughtException", (error) => console.error(describe(error).traceback));
// The signal is for a cell's children. Its handler could run late, in the next cell.
process.on("SIGINT", () => {});
new Worker(LOOP_BREAKER, { eval: true, execArgv: [], workerData: current }).unref();
onLines(
  new Socket({ fd: REQUESTS }).on("end", () => process.exit()),
  (line) => (line === STOP ? stop() : void run((JSON.parse(line) as Request).code)),
);
send({ type: "done" });
