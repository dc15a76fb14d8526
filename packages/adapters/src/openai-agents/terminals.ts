import type { WriteStdinArgs } from "@openai/agents-core/sandbox";
import { formatExecResponse } from "@openai/agents-core/sandbox/internal";
import { type Command, type RunOptions, type Sandbox, SandboxError } from "@sandport/core";
import { describeFailure, mayHaveHappened } from "../model/failures.ts";
import { MODEL_TERMINAL, readNews, terminalText } from "../model/job-news.ts";
import { endingNote, exitCodeOf, keepEnd, withNote } from "../model/output.ts";
import { lostTrackOf } from "../model/tool-call.ts";
import { refuse } from "./manifest.ts";

/** A job on a terminal, and how far the model has read. Its session id is its place in the list, from 1. */
export interface Terminal {
  /** For `sandbox.job`. */
  jobId: string;
  /** Absent until the first read. */
  cursor?: string | undefined;
}

export interface Reading {
  waitMs: number;
  maxOutputChars: number;
}

/** The commands that were run with `tty`. The list belongs to the run's state, so they outlive a pause. */
export class Terminals {
  readonly #sandbox: Sandbox;
  readonly #list: Terminal[];

  constructor(sandbox: Sandbox, list: Terminal[]) {
    this.#sandbox = sandbox;
    this.#list = list;
  }

  async open(command: Command, options: RunOptions, reading: Reading): Promise<string> {
    const job = await this.#sandbox.start(command, { ...options, terminal: MODEL_TERMINAL }).catch((error: unknown) => {
      if (SandboxError.is(error, "UNSUPPORTED")) refuse("tty here", `Set tty to false. ${error.message}`);
      throw error;
    });
    const terminal = { jobId: job.id };
    return this.#read(terminal, this.#list.push(terminal), reading);
  }

  async type({ sessionId, chars }: WriteStdinArgs, reading: Reading): Promise<string> {
    const terminal = this.#list[sessionId - 1];
    if (!terminal) {
      const output = `There is no session ${sessionId}. Start one with exec_command, with tty set to true.`;
      return formatExecResponse({ output, wallTimeSeconds: 0, exitCode: 1 });
    }
    try {
      if (chars) await this.#sandbox.job(terminal.jobId).write(chars);
    } catch (error) {
      if (!SandboxError.is(error, "CONFLICT")) throw error;
      return withNote(await this.#read(terminal, sessionId, reading), "[It had ended, so nothing was typed.]");
    }
    return this.#read(terminal, sessionId, reading);
  }

  async #read(terminal: Terminal, sessionId: number, { waitMs, maxOutputChars }: Reading): Promise<string> {
    const startedAt = Date.now();
    const job = this.#sandbox.job(terminal.jobId);
    try {
      const { text, cursor, end, cutShown } = await readNews(job, { cursor: terminal.cursor, waitMs, until: "end" });
      terminal.cursor = cursor;
      return formatExecResponse({
        output: withNote(keepEnd(terminalText(text), maxOutputChars), end && endingNote(end, undefined, cutShown)),
        wallTimeSeconds: (Date.now() - startedAt) / 1000,
        ...(end ? { exitCode: exitCodeOf(end) } : { sessionId }),
      });
    } catch (error) {
      const lost = lostTrackOf(job, error);
      if (!mayHaveHappened(lost)) throw error;
      return `${describeFailure(lost, "command")} To find out, poll session ${sessionId} with write_stdin.`;
    }
  }
}
