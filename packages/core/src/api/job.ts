import type { Command, CommandEnd, CommandResult, OutputChunk, TerminalSize } from "./command.ts";
import type { CallOptions } from "./provider-options.ts";

/** Where to read a job's output from. */
export interface ReadOptions extends CallOptions {
  /** From a chunk or a poll of this job, in any process. Default the start. */
  cursor?: string | undefined;
}

/** A command that goes on without its caller. Aborting a read or a wait leaves it running. */
export interface Job {
  /** For `sandbox.job`, in any process. */
  readonly id: string;
  /** Output as it comes, then one "end". Leaving the loop early leaves the job running. */
  output(options?: ReadOptions): AsyncIterable<OutputChunk | CommandEnd>;
  /** Each line of output once, without its line break. */
  lines(options?: CallOptions): AsyncIterable<{ type: "stdout" | "stderr"; text: string }>;
  /**
   * One round trip, which waits for new output for up to `waitMs` (default 0, at most 25 s). `end` comes only with the
   * last of the output.
   *
   * @example
   * const first = await job.poll({ waitMs: 5000 });
   * const next = await job.poll({ cursor: first.cursor, waitMs: 5000 });
   */
  poll(
    options?: ReadOptions & { waitMs?: number | undefined },
  ): Promise<{ chunks: OutputChunk[]; cursor: string; end?: CommandEnd }>;
  /** The result, once the job has ended. It can be asked for again. */
  wait(options?: CallOptions): Promise<CommandResult>;
  /**
   * Resolves once the condition holds. `WAIT_FAILED` if its time runs out or the job ends first.
   *
   * @example
   * await job.waitFor({ port: 8000, httpPath: "/health" });
   */
  waitFor(condition: WaitCondition, options?: CallOptions): Promise<void>;
  /** Adds to the standard input of a job that was started with `openStdin` or `terminal`. Calls keep their order. */
  write(data: string | Uint8Array, options?: CallOptions): Promise<void>;
  /** Ends the job's standard input. */
  closeStdin(options?: CallOptions): Promise<void>;
  /** Changes the size of the job's terminal. A job that has ended is left alone. */
  resize(size: TerminalSize, options?: CallOptions): Promise<void>;
  /**
   * Sends one signal to the job's process group, and does not wait for an ending. A job that has ended gets none.
   *
   * @example
   * await job.signal("SIGHUP");
   */
  signal(name: `SIG${string}`, options?: CallOptions): Promise<void>;
  /** Ends the job's whole process tree. A job that had ended keeps its ending. */
  cancel(options?: CallOptions): Promise<CommandEnd>;
}

/** One entry of `sandbox.jobs()`. */
export interface JobInfo {
  /** For `sandbox.job`. */
  readonly id: string;
  /** When the job was started. */
  readonly startedAt: Date;
  /** Absent while it runs. */
  readonly end?: CommandEnd;
}

/**
 * A `log` line, seen `times` over; a `port` that listens inside the sandbox (with `httpPath`, answers a GET with 2xx or
 * 3xx); or a `command` that exits with 0. The default timeout is 60 seconds.
 */
export type WaitCondition = (
  | { log: string | RegExp; times?: number | undefined }
  | { port: number; httpPath?: string | undefined }
  | { command: Command }
) & { timeoutMs?: number | undefined };
