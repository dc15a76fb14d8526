import { fstatSync } from "node:fs";
import type { RunOptions, Sandbox } from "@sandport/core";
import { type Command, Option } from "commander";
import { EXIT } from "../failure.ts";
import { parseDuration } from "../input/quantities.ts";
import type { Invocation } from "../invocation.ts";
import { windowSize } from "../terminal/window-size.ts";
import { streamWithInput } from "./input.ts";
import { OutputRelay } from "./output.ts";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;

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
    .option("-t, --tty", "run it on a terminal, with every key passed on and no default timeout");
}

/** The program and its arguments, without the `--` that may stand before them. */
export function commandFrom(words: string[]): string[] {
  const command = words[0] === "--" ? words.slice(1) : words;
  if (!command[0]) throw new Error('Give a command to run, after "--".');
  if (command[0].startsWith("-")) {
    throw new Error(
      `"${command[0]}" stands where the command should. Put sandport's options before the sandbox and the command.`,
    );
  }
  return command;
}

/** None for a command that someone is typing into. */
export function timeoutOf({ timeout, tty, stdin }: CommandFlags): number | undefined {
  return timeout ?? (tty && stdin && process.stdin.isTTY ? undefined : DEFAULT_TIMEOUT_MS);
}

/** Runs a command as if it were local, and sets the exit code to its own. */
export async function runInForeground(
  cli: Invocation,
  sandbox: Sandbox,
  command: string[],
  flags: CommandFlags,
  env?: RunOptions["env"],
): Promise<void> {
  const timeoutMs = timeoutOf(flags);
  const options = { cwd: flags.workdir, timeoutMs, env, terminal: flags.tty ? windowSize() : undefined };
  const withInput = flags.stdin && (flags.interactive || flags.tty || stdinIsPiped());
  const events = withInput
    ? streamWithInput(cli, sandbox, command, options)
    : sandbox.stream(command, { ...options, signal: cli.signal });
  const relay = new OutputRelay(cli.terminal);
  const end = await relay.pass(events);
  if (end?.status === "timed-out") {
    cli.terminal.error(`The command timed out after ${(timeoutMs ?? 0) / 1000}s. Allow more with --timeout.`);
    cli.exitCode = EXIT.timedOut;
  } else if (end?.status === "exited") {
    // A script must not take output with a gap in it for the whole.
    const cutShort = end.ok && !relay.stdoutIsWhole && !process.stdout.isTTY;
    cli.exitCode = cutShort ? EXIT.failure : (end.exitCode ?? EXIT.failure);
  } else {
    throw new Error(`The command was ${end?.status ?? "lost"} before it finished.`);
  }
}

/** Neither a terminal nor /dev/null. */
function stdinIsPiped(): boolean {
  return !fstatSync(0).isCharacterDevice();
}
