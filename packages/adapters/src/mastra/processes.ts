import {
  type CommandResult,
  ProcessHandle,
  type ProcessInfo,
  SandboxProcessManager,
  type SpawnProcessOptions,
} from "@mastra/core/workspace";
import { type CommandEnd, type Job, SandboxError } from "@sandport/core";
import { describeFailure, forModel, warnIfUnknown } from "../model/failures.ts";
import { endingNote, exitCodeOf } from "../model/output.ts";
import { lostTrackOf } from "../model/tool-call.ts";
import type { SandportSandbox } from "./sandbox.ts";

type Ending = Pick<CommandEnd, "status" | "exitCode">;

export class Processes extends SandboxProcessManager<SandportSandbox> {
  readonly #ended = new AbortController();

  override async spawn(command: string, options: SpawnProcessOptions = {}): Promise<ProcessHandle> {
    const { cwd, env, timeout, stdinMode, abortSignal } = options;
    abortSignal?.throwIfAborted();
    const sandbox = await this.sandbox.running();
    // To Mastra, a timeout of zero is none.
    const started = sandbox.start(command, {
      cwd,
      env,
      timeoutMs: timeout || undefined,
      openStdin: stdinMode !== "ignore",
    });
    const handle = new JobHandle(await warnIfUnknown("command", started), options, this.#ended.signal);
    this._tracked.set(handle.pid, handle);
    return handle;
  }

  override async list(): Promise<ProcessInfo[]> {
    return [...this._tracked.values()].map(({ pid, command, exitCode }) => ({
      pid,
      running: exitCode === undefined,
      ...(command !== undefined && { command }),
      ...(exitCode !== undefined && { exitCode }),
    }));
  }

  async killAll(): Promise<void> {
    await Promise.all([...this._tracked.values()].map((handle) => handle.kill()));
  }

  sandboxEnded(): void {
    this.#ended.abort();
  }
}

class JobHandle extends ProcessHandle {
  readonly pid: string;
  exitCode: number | undefined;
  readonly #job: Job;
  readonly #result: Promise<CommandResult>;

  constructor(job: Job, options: SpawnProcessOptions, sandboxEnded: AbortSignal) {
    super(options);
    this.pid = job.id;
    this.#job = job;
    // A signal of its own, since Node warns of a leak once many listeners share one.
    this.#result = this.#follow(options.timeout, AbortSignal.any([sandboxEnded]));
    // Nobody has to wait for a background process.
    this.#result.catch(() => {});
  }

  override wait(): Promise<CommandResult> {
    return this.#result;
  }

  async kill(): Promise<boolean> {
    if (this.exitCode !== undefined && this.exitCode >= 0) return false;
    return (await warnIfUnknown("command", this.#job.cancel())).status === "cancelled";
  }

  sendStdin(data: string): Promise<void> {
    return warnIfUnknown("change", this.#job.write(data));
  }

  override closeStdin(): Promise<void> {
    return this.#job.closeStdin();
  }

  async #follow(timeoutMs: number | undefined, sandboxEnded: AbortSignal): Promise<CommandResult> {
    const startedAt = Date.now();
    const ending = await this.#relayOutput(sandboxEnded);
    // The model is shown the exit code alone, and 124 does not say why.
    const note = endingNote(ending, timeoutMs);
    if (note) this.emitStderr(`${note}\n`);
    this.exitCode = exitCodeOf(ending);
    return {
      success: this.exitCode === 0,
      exitCode: this.exitCode,
      stdout: this.stdout,
      stderr: this.stderr,
      executionTimeMs: Date.now() - startedAt,
      timedOut: ending.status === "timed-out",
      killed: ending.status !== "exited",
    };
  }

  async #relayOutput(sandboxEnded: AbortSignal): Promise<Ending> {
    try {
      for await (const event of this.#job.output({ signal: sandboxEnded })) {
        if (event.type === "end") return event;
        const text = event.skippedBytes > 0 ? `\n[${event.skippedBytes} bytes were cut.]\n${event.text}` : event.text;
        if (event.type === "stdout") this.emitStdout(text);
        else this.emitStderr(text);
      }
    } catch (error) {
      if (!sandboxEnded.aborted) throw this.#lost(lostTrackOf(this.#job, error));
    }
    return { status: "cancelled", exitCode: null };
  }

  /** The model learns of a background process only through its output and exit code. */
  #lost(error: unknown): unknown {
    if (SandboxError.is(error)) this.emitStderr(`${describeFailure(error, "command")}\n`);
    this.exitCode = -1;
    return forModel(error, "command");
  }
}
