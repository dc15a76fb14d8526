import type { CallOptions } from "@sandport/core";

/** Which interpreter to open. An unknown option is refused. */
export interface ContextOptions extends CallOptions {
  /** Default "python". The image needs `python3` or `node`, and nothing else. */
  language?: "python" | "javascript" | undefined;
  /** The same name is the same interpreter, from any process. Default the language. */
  name?: string | undefined;
  /** The folder that a new interpreter starts in. Default the sandbox's `workdir`. */
  cwd?: string | undefined;
}

/** An interpreter that keeps its variables. */
export interface CodeContext {
  /**
   * Runs a cell at most once, after those that came before it. An exception, a timeout and a crash are results.
   *
   * @example
   * await context.run("x = 20");
   * const { value } = await context.run("x + 22"); // { "text/plain": "42" }
   */
  run(code: string, options?: CellOptions): Promise<CellResult>;
  /** Ends the interpreter, for every handle. This handle then takes no more cells. */
  close(options?: CallOptions): Promise<void>;
}

/** How one cell runs. An abort interrupts it, unless it has an `idempotencyKey`. */
export interface CellOptions extends CallOptions {
  /** Counted inside the sandbox, from when the cell's turn comes. Default 10 minutes. */
  timeoutMs?: number | undefined;
  /** The same key on the same sandbox gives the first call's result and runs nothing. */
  idempotencyKey?: string | undefined;
  /** Gets output as it comes. The result has it too. */
  onOutput?: ((chunk: { type: "stdout" | "stderr"; text: string }) => void) | undefined;
}

/** What a cell gave, in plain data. */
export interface CellResult {
  /** "error": it raised an exception. "crashed": the interpreter ended, and not because of the timeout. */
  readonly status: "ok" | "error" | "timed-out" | "crashed";
  /** With that of its child processes. */
  readonly stdout: string;
  /** With that of its child processes. */
  readonly stderr: string;
  /** The last expression's value. */
  readonly value?: Display;
  /** Figures and whatever else the cell displayed, in order. */
  readonly displays: readonly Display[];
  /** Why the status is not "ok". */
  readonly error?: { name: string; message: string; traceback: string };
  /** The interpreter has ended, and the next cell starts with no variables. */
  readonly stateLost: boolean;
  /** Something was cut: a stream or a text past 1 MiB, or displays past 16 MiB in all. */
  readonly truncated: boolean;
}

/** By MIME type, as in Jupyter: "text/plain", "text/html", "image/png" (base64) and so on. */
export type Display = Readonly<Record<string, string>>;
