import { randomUUID } from "node:crypto";
import {
  type CommandResult,
  type MastraSandbox,
  ProcessHandle,
  type ProcessInfo,
  SandboxProcessManager,
  type SpawnProcessOptions,
} from "@mastra/core/workspace";
import { type Job, type Sandbox, SandboxError } from "@sandport/core";
import { describeFailure, forModel, warnIfUnknown } from "../model/failures.ts";
import { type Ending, endingNote, exitCodeOf } from "../model/output.ts";
import { lostTrackOf } from "../model/tool-call.ts";

const CANCELLED: Ending = { status: "cancelled", exitCode: null };

interface Owner extends MastraSandbox {
  use<T>(call: (sandbox: Sandbox) => Promise<T>): Promise<T>;
  keptAliveDuring<T>(call: Promise<T>): Promise<T>;
}

export class Processes extends SandboxProcessManager<Owner> {
  readonly #ended = new AbortController();

  constructor() {
    super();
    // Mastra's own wrapper waits for background processes too. Only a wait that comes after it is a use of the sandbox.
    const { spawn } = this;
    this.spawn = async (command, options) => {
      const handle = await spawn(command, options);
      const wait = handle.wait.bind(handle);
      handle.wait = (waitOptions) => this.sandbox.keptAliveDuring(wait(waitOptions));
      return handle;
    };
  }

  override async spawn(command: string, options: SpawnProcessOptions = {}): Promise<ProcessHandle> {
    const { cwd, env, timeout, stdinMode, abortSignal } = options;
    if (abortSignal?.aborted) return new NeverStarted(options);
    // To Mastra, a timeout of zero is none.
    const how = { cwd, env, timeoutMs: timeout || undefined, openStdin: stdinMode !== "ignore" };
    const job = await this.sandbox.use((sandbox) => warnIfUnknown("command", sandbox.start(command, how)));
    const handle = new JobHandle(job, options, this.#ended.signal);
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

/** Mastra's own sandbox answers an aborted signal with a killed process, not with an error. */
class NeverStarted extends ProcessHandle {
  readonly pid: string = randomUUID();
  readonly exitCode: number = exitCodeOf(CANCELLED);

  override async wait(): Promise<CommandResult> {
    const stderr = "[The command was cancelled before it started.]\n";
    const { exitCode } = this;
    return { success: false, exitCode, stdout: "", stderr, executionTimeMs: 0, timedOut: false, killed: true };
  }

  async kill(): Promise<boolean> {
    return false;
  }

  async sendStdin(): Promise<void> {
    throw new SandboxError("ABORTED", "The command was cancelled before it started.", { effect: "none" });
  }
}

class JobHandle extends ProcessHandle {
  readonly pid: string;
  exitCode: number | undefined;
  readonly #job: Job;
  readonly #result: Promise<CommandResult>;
  #cutShown = false;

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
    const { status } = await warnIfUnknown("command", this.#job.cancel());
    // Mastra's kill tool shows the output as soon as this resolves, so any note of survivors has to be in it by then.
    await this.#result.catch(() => {});
    return status === "cancelled";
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
    const note = endingNote(ending, timeoutMs, this.#cutShown);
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
        this.#cutShown ||= event.skippedBytes > 0;
        const text = event.skippedBytes > 0 ? `\n[${event.skippedBytes} bytes were cut.]\n${event.text}` : event.text;
        if (event.type === "stdout") this.emitStdout(text);
        else this.emitStderr(text);
      }
    } catch (error) {
      if (!sandboxEnded.aborted) throw this.#lost(lostTrackOf(this.#job, error));
    }
    return CANCELLED;
  }

  /** The model learns of a background process only through its output and exit code. */
  #lost(error: unknown): unknown {
    if (SandboxError.is(error)) this.emitStderr(`${describeFailure(error, "command")}\n`);
    this.exitCode = -1;
    return forModel(error, "command");
  }
}
