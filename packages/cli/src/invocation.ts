import { selectProvider } from "@sandport/auto";
import type { ProviderEvent, ProviderOptions, SandboxProvider } from "@sandport/core";
import { describeError, EXIT } from "./failure.ts";
import { Interruption } from "./interruption.ts";
import { Terminal } from "./terminal/terminal.ts";

export interface GlobalFlags {
  provider?: string;
  scope?: string;
  debug?: boolean;
}

/** What every command of one command line shares. */
export class Invocation {
  readonly args: readonly string[];
  readonly interruption: Interruption = new Interruption();
  readonly signal: AbortSignal = this.interruption.signal;
  readonly terminal: Terminal = new Terminal(this.signal);
  exitCode = 0;
  #flags: GlobalFlags = {};
  readonly #opened: SandboxProvider[] = [];

  constructor(args: readonly string[]) {
    this.args = args;
  }

  configure(flags: GlobalFlags): void {
    this.#flags = flags;
  }

  get debug(): boolean {
    return this.#flags.debug === true;
  }

  /** The value of `--provider`. */
  get providerFlag(): string | undefined {
    return this.#flags.provider;
  }

  get providerOptions(): Pick<ProviderOptions, "scope" | "onEvent"> {
    return { scope: this.#flags.scope, onEvent: (event) => this.#report(event) };
  }

  async provider(name = this.#flags.provider, scope = this.#flags.scope): Promise<SandboxProvider> {
    const provider = await selectProvider({ ...this.providerOptions, name, scope });
    this.#opened.push(provider);
    return provider;
  }

  /** A failure is reported and fails the command, but does not stop the rest. */
  async forEach<T>(items: readonly T[], act: (item: T) => Promise<void>): Promise<void> {
    for (const item of items) {
      try {
        await act(item);
      } catch (error) {
        if (this.signal.aborted) throw error;
        this.terminal.error(describeError(error, this.debug));
        this.exitCode ||= EXIT.failure;
      }
    }
  }

  async close(): Promise<void> {
    this.terminal.clearStatus();
    await Promise.allSettled(this.#opened.map((provider) => provider.close()));
  }

  #report({ type, operation, message, durationMs }: ProviderEvent): void {
    const took = durationMs === undefined ? "" : ` (${Math.round(durationMs)} ms)`;
    if (type === "warning") this.terminal.warn(message);
    else if (this.debug) this.terminal.note(`${type} ${operation}: ${message}${took}`);
    else if (type === "progress") this.terminal.status(message);
  }
}
