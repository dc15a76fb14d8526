// Gives cells to the interpreter one at a time, keeps their time, and frames their output. The interpreter is a child
// process, so that nothing a cell does can hold this one up. python/server.py is its twin.
import { spawn } from "node:child_process";
import { constants, openSync, readSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { type Stream, WaitingCell } from "./waiting-cell.ts";
import { DONE, FRAMES, INTERRUPTS, onLines, REQUESTS, type Request, STOP, unlessGone } from "./wiring.ts";

/** shell/open.sh opened it. */
const INBOX = 4;
const STREAMS = ["stdout", "stderr"] as const;
const BACKLOG_BYTES = 64 * 1024;
const TICK_MS = 100;
/** One a second. If the cell outlasts them all, the interpreter is killed. */
const MOST_INTERRUPTS = 3;

const { SANDPORT_CONTEXT: folder = "", SANDPORT_SERVER: _, ...env } = process.env;
const queue: WaitingCell[] = [];
const backlog = { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
const scratch = Buffer.alloc(1024 * 1024);
let running: { cell: WaitingCell; clock: NodeJS.Timeout } | undefined;
let started = false;
let count = 0;

// Named pipes, because a cell's children could not open /dev/stdout on the sockets that Node would make.
const pipes = STREAMS.map((type) => {
  const fd = openSync(`${folder}/${type}`, constants.O_RDWR | constants.O_NONBLOCK);
  new Socket({ fd, writable: false }).on("data", (data: Buffer) => print(type, data));
  return { type, fd, theirs: openSync(`${folder}/${type}`, constants.O_WRONLY) };
});

const bootstrap = 'Function("require", process.env.SANDPORT_INTERPRETER)(require)';
const interpreter = spawn(process.execPath, ["-e", bootstrap], {
  env,
  stdio: ["ignore", ...pipes.map(({ theirs }) => theirs), "pipe", "pipe", "pipe"],
  // In a group of its own, an interrupt reaches its children too, as Ctrl-C would.
  detached: true,
});
const [requests, frames, interrupts] = [REQUESTS, FRAMES, INTERRUPTS].map((descriptor) =>
  // Its end is told by "exit".
  (interpreter.stdio[descriptor] as Socket).on("error", () => {}),
) as [Socket, Socket, Socket];

function signal(name: NodeJS.Signals): void {
  unlessGone(() => process.kill(-(interpreter.pid as number), name));
}

function print(type: Stream, data: Buffer): void {
  if (running) running.cell.print(type, data);
  else backlog[type] = Buffer.concat([backlog[type], data]).subarray(-BACKLOG_BYTES);
}

/** Takes what is in the pipes now. One that is empty throws. */
function drain(): void {
  for (const { type, fd } of pipes) print(type, scratch.subarray(0, unlessGone(() => readSync(fd, scratch)) ?? 0));
}

function beginNext(): void {
  while (started && !running && queue.length > 0) {
    const cell = queue.shift() as WaitingCell;
    const request = cell.take();
    if (request === undefined) continue;
    count++;
    running = { cell, clock: keepTime(cell, (JSON.parse(request) as Request).timeoutMs) };
    for (const type of STREAMS) {
      cell.print(type, backlog[type]);
      backlog[type] = Buffer.alloc(0);
    }
    requests.write(`${request}\n`);
  }
}

function keepTime(cell: WaitingCell, timeoutMs: number): NodeJS.Timeout {
  const now = (): number => process.uptime() * 1000;
  let deadline = now() + timeoutMs;
  let sent = 0;
  return setInterval(() => {
    if (now() < deadline && (sent > 0 || cell.isAwaited)) return;
    if (sent === 0) cell.send({ type: "timed-out" });
    signal(sent < MOST_INTERRUPTS ? "SIGINT" : "SIGKILL");
    requests.write(`${STOP}\n`);
    // An interpreter that has not heard the first is in a loop, which only its other thread can break.
    if (sent > 0) interrupts.write(`${count}\n`);
    sent++;
    deadline = now() + 1000;
  }, TICK_MS);
}

function finish(): void {
  drain();
  if (running) {
    clearInterval(running.clock);
    running.cell.write(DONE);
    running.cell.release();
    running = undefined;
  } else if (!started) {
    started = true;
    writeSync(1, "ready\n");
  }
  beginNext();
}

onLines(frames, (line) => (line === DONE ? finish() : running?.cell.write(line)));
onLines(new Socket({ fd: INBOX, writable: false }), (line) => {
  queue.push(new WaitingCell(folder, line));
  beginNext();
});
process.on("SIGTERM", () => signal("SIGKILL"));
// The cell's job ends when this process does, so whoever has its result finds the name free.
interpreter.on("exit", (code, name) => {
  signal("SIGKILL");
  drain();
  running?.cell.send({ type: "ended", how: name ?? `exit code ${code}` });
  if (!started) writeSync(2, backlog.stderr);
  process.exit(0);
});
