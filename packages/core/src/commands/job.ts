import type { CallOptions } from "../provider/provider-options.ts";
import type { Command, CommandEnd, CommandResult, OutputChunk } from "./command.ts";

export interface ReadOptions extends CallOptions {
  cursor?: string | undefined;
}

export interface Job {
  readonly id: string;
  /** Leaving the loop early leaves the job running. */
  output(options?: ReadOptions): AsyncIterable<OutputChunk | CommandEnd>;
  lines(options?: CallOptions): AsyncIterable<{ type: "stdout" | "stderr"; text: string }>;
  /** One round trip. `end` comes only with the last of the output. */
  poll(
    options?: ReadOptions & { waitMs?: number | undefined },
  ): Promise<{ chunks: OutputChunk[]; cursor: string; end?: CommandEnd }>;
  wait(options?: CallOptions): Promise<CommandResult>;
  waitFor(condition: WaitCondition, options?: CallOptions): Promise<void>;
  write(data: string | Uint8Array, options?: CallOptions): Promise<void>;
  closeStdin(options?: CallOptions): Promise<void>;
  /** Ends the job's whole process tree. A job that had ended keeps its ending. */
  cancel(options?: CallOptions): Promise<CommandEnd>;
}

export interface JobInfo {
  readonly id: string;
  readonly startedAt: Date;
  readonly end?: CommandEnd;
}

/** Ports are the guest's own. The default timeout is 60 seconds. */
export type WaitCondition = (
  | { log: string | RegExp; times?: number | undefined }
  | { port: number; httpPath?: string | undefined }
  | { command: Command }
) & { timeoutMs?: number | undefined };
