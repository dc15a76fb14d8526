import type { CallOptions } from "./provider-options.ts";

/** A string is a script for bash, or sh where there is none. An array is a program and its arguments, never parsed. */
export type Command = string | readonly string[];

/** How one command runs. An unknown option is refused. */
export interface RunOptions extends CallOptions {
  /** The folder to run in. Default the sandbox's `workdir`, where a relative one also starts. */
  cwd?: string | undefined;
  /** Laid over the sandbox's environment; null removes a variable. */
  env?: Record<string, string | null | undefined> | undefined;
  /** False starts from PATH alone. */
  inheritEnv?: boolean | undefined;
  /** Without it, standard input is empty. */
  stdin?: string | Uint8Array | undefined;
  /** Enforced inside the sandbox, with no client alive. Default 10 minutes, and none for `start`. */
  timeoutMs?: number | undefined;
  /** The same key on the same sandbox gives the first call's result and runs nothing. */
  idempotencyKey?: string | undefined;
  /** Both streams as stdout, in the order written. */
  mergeOutput?: boolean | undefined;
  /** The newest bytes of each stream that a result keeps. Default 16 MiB. */
  maxOutputBytes?: number | undefined;
  /** Processes still alive when the command exits. Default "keep", as in a shell. */
  leftovers?: "keep" | "end" | undefined;
  /** Runs on a pseudo-terminal, 80 by 24 unless given. All output is stdout. With `start`, input stays open. */
  terminal?: boolean | TerminalSize | undefined;
}

/** In characters. */
export interface TerminalSize {
  /** The width. */
  cols: number;
  /** The height. */
  rows: number;
}

/** How a job runs. */
export interface StartOptions extends RunOptions {
  /** Leave standard input open for `job.write`. */
  openStdin?: boolean | undefined;
}

/** How a command ended. It is the last event of a stream. */
export interface CommandEnd {
  /** Tells the ending from a chunk of output. */
  readonly type: "end";
  /** For `sandbox.job`. */
  readonly jobId: string;
  /** "abandoned": the caller of a `run` or `stream` was not heard from for `budgets.abandonMs`. */
  readonly status: "exited" | "timed-out" | "cancelled" | "abandoned";
  /** 128 + N after signal N. Null unless the status is "exited". */
  readonly exitCode: number | null;
  /** Exited with 0. */
  readonly ok: boolean;
  /** Measured inside the sandbox, in steps of 10 ms. */
  readonly durationMs: number;
  /** What was done to end the command's processes. */
  readonly cleanup: CleanupReceipt;
  /** True if this reader met a gap in the output. The chunk after each gap has its `skippedBytes`. */
  readonly truncated?: boolean;
}

/** A command's ending and its output as text, in plain data. For exact bytes, use `stream`. */
export interface CommandResult extends Omit<CommandEnd, "type"> {
  /** With `mergeOutput`, both streams. */
  readonly stdout: string;
  /** Empty with `mergeOutput`. */
  readonly stderr: string;
  /** Some output is missing, as when a stream was longer than `maxOutputBytes`. */
  readonly truncated: boolean;
}

/** What it took to end a command's process tree. */
export interface CleanupReceipt {
  /** The signals sent, such as "SIGTERM" and then "SIGKILL". */
  readonly signals: readonly string[];
  /** Processes that had to be ended. */
  readonly ended: number;
  /** Processes not confirmed dead. */
  readonly survivors: number;
}

/** A piece of one output stream. */
export interface OutputChunk {
  /** Which stream. Order is kept within each. */
  readonly type: "stdout" | "stderr";
  /** The exact bytes. */
  readonly data: Uint8Array<ArrayBuffer>;
  /**
   * A chunk never ends inside a UTF-8 character, unless the output does. A large one is decoded when this is first
   * read, so read it before you change or transfer `data`.
   */
  readonly text: string;
  /** Opaque. Reading from it gives what follows this chunk. */
  readonly cursor: string;
  /** Bytes before this chunk that the guest no longer had. */
  readonly skippedBytes: number;
}
