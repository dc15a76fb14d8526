import type { CallOptions } from "../provider/provider-options.ts";

/** A string is a script for bash, or sh where there is none. An array is a program and its arguments, never parsed. */
export type Command = string | readonly string[];

export interface RunOptions extends CallOptions {
  cwd?: string | undefined;
  /** Laid over the sandbox's environment; null removes a variable. */
  env?: Record<string, string | null | undefined> | undefined;
  /** False starts from PATH alone. */
  inheritEnv?: boolean | undefined;
  /** Without it, standard input is empty. */
  stdin?: string | Uint8Array | undefined;
  /** Default 10 minutes. */
  timeoutMs?: number | undefined;
  /** The same key on the same sandbox gives the first call's result and runs nothing. */
  idempotencyKey?: string | undefined;
  /** Both streams as stdout, in the order written. */
  mergeOutput?: boolean | undefined;
  /** The newest bytes of each stream that a result keeps. Default 16 MiB. */
  maxOutputBytes?: number | undefined;
  /** Processes still alive when the command exits. Default "keep", as in a shell. */
  leftovers?: "keep" | "end" | undefined;
}

export interface StartOptions extends RunOptions {
  /** Leave standard input open for `job.write`. */
  openStdin?: boolean | undefined;
}

export interface CommandEnd {
  readonly type: "end";
  readonly jobId: string;
  readonly status: "exited" | "timed-out" | "cancelled" | "abandoned";
  /** 128 + N after signal N. Null unless the status is "exited". */
  readonly exitCode: number | null;
  /** Exited with 0. */
  readonly ok: boolean;
  readonly durationMs: number;
  readonly cleanup: CleanupReceipt;
}

/** Plain data. For exact bytes, use `stream`. */
export interface CommandResult extends Omit<CommandEnd, "type"> {
  readonly stdout: string;
  readonly stderr: string;
  readonly truncated: boolean;
}

export interface CleanupReceipt {
  readonly signals: readonly string[];
  /** Processes that had to be ended. */
  readonly ended: number;
  /** Processes not confirmed dead. */
  readonly survivors: number;
}

export interface OutputChunk {
  readonly type: "stdout" | "stderr";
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
