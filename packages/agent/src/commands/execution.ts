import { type ChildProcess, spawn } from "node:child_process";
import { closeSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable } from "node:stream";
import { signalProcess } from "./end-processes.ts";
import { Output, type StreamName } from "./output.ts";
import { takePipe } from "./pipes.ts";

/** How long output may stay open after the exit, which it does when a background child holds it. */
const LINGER_MS = 100;

export interface ExecutionPlan {
  readonly argv: readonly [string, ...string[]];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly stdin: Buffer | undefined;
  readonly timeoutMs: number;
  readonly keptEncodedBytes: number | undefined;
}

export interface Failure {
  readonly code: "spawnFailed" | "timeoutExceeded" | "cancelled";
  readonly message: string;
}

export type Ending = { readonly exitCode: number } | { readonly error: Failure };

/** One command, in a process group of its own. What it detaches from that group outlives it. */
export class Execution {
  readonly output: Output;
  readonly ended: Promise<Ending>;
  ending: Ending | undefined;
  /** Set while the group's leader lives, so that a reused pid is never signalled. */
  #pid: number | undefined;
  #stoppedFor: Failure | undefined;

  constructor(plan: ExecutionPlan) {
    this.output = new Output(plan.keptEncodedBytes);
    this.ended = this.#run(plan)
      .catch((error: NodeJS.ErrnoException): Ending => {
        const reason = error.code === "ENOENT" ? "No such file or directory (ENOENT)" : (error.code ?? error.message);
        return { error: { code: "spawnFailed", message: `Could not start ${plan.argv[0].slice(0, 200)}: ${reason}` } };
      })
      .then((ending) => {
        this.ending = ending;
        return ending;
      });
  }

  get running(): boolean {
    return this.#pid !== undefined;
  }

  cancel(): void {
    this.#stop({ code: "cancelled", message: "The job was cancelled." });
  }

  /** The output, and then exactly one `exit` or `error` frame. */
  async allFrames(): Promise<object[]> {
    const ending = await this.ended;
    const { truncated } = this.output;
    const last = "error" in ending ? { t: "error", ...ending.error } : { t: "exit", code: ending.exitCode, truncated };
    return [...this.output.read().frames, last];
  }

  #stop(reason: Failure): void {
    if (this.#pid === undefined) return;
    this.#stoppedFor ??= reason;
    signalProcess(-this.#pid, "SIGKILL");
  }

  async #run({ argv: [program, ...args], cwd, env, stdin, timeoutMs }: ExecutionPlan): Promise<Ending> {
    const pipes = [takePipe(), takePipe()];
    const [stdout, stderr] = pipes.map((pipe) => pipe && new Socket({ fd: pipe.readEnd, writable: false }).resume());
    let child: ChildProcess;
    try {
      const outputs = pipes.map((pipe) => pipe?.writeEnd ?? ("pipe" as const));
      child = spawn(program, args, { cwd, env, detached: true, stdio: [stdin ? "pipe" : "ignore", ...outputs] });
    } finally {
      for (const pipe of pipes) if (pipe) closeSync(pipe.writeEnd);
    }
    this.#pid = child.pid;
    child.stdin?.on("error", () => {}).end(stdin);
    const drained = Promise.all([
      this.#collect("stdout", stdout ?? child.stdout),
      this.#collect("stderr", stderr ?? child.stderr),
    ]);
    const timeout: Failure = { code: "timeoutExceeded", message: `exceeded its ${timeoutMs}ms timeout` };
    const timer = setTimeout(() => this.#stop(timeout), timeoutMs);
    const exitCode = await new Promise<number>((resolve, reject) => {
      child.once("error", reject).once("exit", (code) => resolve(code ?? -1));
    }).finally(() => {
      clearTimeout(timer);
      this.#pid = undefined;
    });
    // The immediate lets the event loop read what is already in the pipes, however late the timer fired.
    await Promise.race([drained, new Promise((resolve) => setTimeout(() => setImmediate(resolve), LINGER_MS))]);
    return this.#stoppedFor ? { error: this.#stoppedFor } : { exitCode };
  }

  /** Goes on reading after the ending, so that a background child can still write. */
  #collect(name: StreamName, stream: Readable | null): Promise<void> {
    return new Promise((resolve) => {
      stream?.on("data", (chunk: Buffer) => this.ending ?? this.output.append(name, chunk));
      stream?.on("error", () => {}).once("close", resolve);
    });
  }
}
