import { fstatSync } from "node:fs";
import {
  type CommandEnd,
  type Job,
  type OutputChunk,
  type RunOptions,
  type Sandbox,
  SandboxError,
} from "@sandport/core";
import { type Command, Option } from "commander";
import { describeError, EXIT } from "../failure.ts";
import { parseDuration } from "../input/quantities.ts";
import type { Invocation } from "../invocation.ts";

export const DEFAULT_TIMEOUT_MS = 10 * 60_000;

export interface CommandFlags {
  workdir?: string;
  timeout?: number;
  interactive?: boolean;
  stdin: boolean;
  tty?: boolean;
}

export function withCommandFlags(command: Command): Command {
  return command
    .passThroughOptions()
    .option("-w, --workdir <path>", "the folder to run in")
    .option("--timeout <duration>", "stop the command after this long, and exit with 124 (default: 10m)", parseDuration)
    .option("-i, --interactive", "pass on what you type; piped input is passed on anyway")
    .addOption(new Option("-n, --no-stdin", "leave standard input unread").conflicts("interactive"))
    .addOption(new Option("-t, --tty").hideHelp());
}

/** The program and its arguments, without the `--` that may stand before them. */
export function commandFrom(words: string[], { tty }: CommandFlags): string[] {
  if (tty) throw new Error("A sandbox has no terminal, so there is no -t. Use -i alone to type into a command.");
  const command = words[0] === "--" ? words.slice(1) : words;
  if (!command[0]) throw new Error('Give a command to run, after "--".');
  if (command[0].startsWith("-")) {
    throw new Error(
      `"${command[0]}" stands where the command should. Put sandport's options before the sandbox and the command.`,
    );
  }
  return command;
}

/** Runs a command as if it were local, and sets the exit code to its own. */
export async function runInForeground(
  cli: Invocation,
  sandbox: Sandbox,
  command: string[],
  flags: CommandFlags,
  env?: RunOptions["env"],
): Promise<void> {
  const options = { cwd: flags.workdir, timeoutMs: flags.timeout ?? DEFAULT_TIMEOUT_MS, env };
  const withInput = flags.stdin && (flags.interactive || stdinIsPiped());
  const events = withInput
    ? streamWithInput(cli, sandbox, command, options)
    : sandbox.stream(command, { ...options, signal: cli.signal });
  const end = await relayOutput(cli, events);
  if (end?.status === "timed-out") {
    cli.terminal.error(`The command timed out after ${options.timeoutMs / 1000}s. Allow more with --timeout.`);
    cli.exitCode = EXIT.timedOut;
  } else if (end?.status === "exited") {
    cli.exitCode = end.exitCode ?? EXIT.failure;
  } else {
    throw new Error(`The command was ${end?.status ?? "lost"} before it finished.`);
  }
}

export async function relayOutput(
  cli: Invocation,
  events: AsyncIterable<OutputChunk | CommandEnd> | Iterable<OutputChunk>,
): Promise<CommandEnd | undefined> {
  for await (const event of events) {
    if (event.type === "end") return event;
    if (event.skippedBytes > 0) cli.terminal.warn(`${event.skippedBytes} bytes of ${event.type} were no longer kept.`);
    await cli.terminal.relay(event.type, event.data);
  }
  return undefined;
}

/** Neither a terminal nor /dev/null. */
function stdinIsPiped(): boolean {
  return !fstatSync(0).isCharacterDevice();
}

/** Input flows while the command runs, since a pipe may be slow, endless or never closed. */
async function* streamWithInput(
  cli: Invocation,
  sandbox: Sandbox,
  command: string[],
  options: RunOptions,
): AsyncIterable<OutputChunk | CommandEnd> {
  cli.signal.throwIfAborted();
  const job = await sandbox.start(command, { ...options, openStdin: true }).catch((error: unknown) => {
    if (!SandboxError.is(error, "UNSUPPORTED")) throw error;
    throw new Error(`${describeError(error)} To run without standard input, add --no-stdin.`, { cause: error });
  });
  const over = new AbortController();
  const inputFailed = new AbortController();
  feed(job, over.signal).catch((error: unknown) => inputFailed.abort(error));
  let ended = false;
  try {
    for await (const event of job.output({ signal: AbortSignal.any([cli.signal, inputFailed.signal]) })) {
      ended = event.type === "end";
      yield event;
    }
  } catch (error) {
    throw inputFailed.signal.aborted ? inputFailed.signal.reason : error;
  } finally {
    over.abort();
    process.stdin.destroy();
    if (!ended) await job.cancel();
  }
}

async function feed(job: Job, signal: AbortSignal): Promise<void> {
  try {
    for await (const data of process.stdin as AsyncIterable<Buffer>) await job.write(data, { signal });
    await job.closeStdin({ signal });
  } catch (error) {
    // A command need not read all of its input.
    const notReading = SandboxError.is(error, "GUEST_REFUSED") || SandboxError.is(error, "CONFLICT");
    if (!notReading && !signal.aborted) throw error;
  }
}
