import { posix } from "node:path";
import type { Sandbox } from "@sandport/core";
import { Command, Option } from "commander";
import { EXIT } from "../failure.ts";
import { examples } from "../help.ts";
import { parseTransfer, type Transfer } from "../input/paths.ts";
import { repeated } from "../input/quantities.ts";
import type { Invocation } from "../invocation.ts";
import { type CreateFlags, planFrom, withCreateFlags } from "../sandboxes/create-flags.ts";
import {
  type CommandFlags,
  commandFrom,
  runInForeground,
  timeoutOf,
  withCommandFlags,
} from "../sandboxes/foreground.ts";
import { createTemporary, discard } from "../sandboxes/set-up.ts";
import { showingProgress } from "../sandboxes/transfer.ts";

/** For the copies before and after the command. */
const SPARE_LIFETIME_MS = 5 * 60_000;
/** For a command that has no timeout to go by. */
const SESSION_LIFETIME_MS = 60 * 60_000;

interface RunFlags extends CreateFlags, CommandFlags {
  download?: Transfer[];
}

export function runCommand(cli: Invocation): Command {
  const command = new Command("run")
    .description("Run one command in a fresh sandbox, then remove the sandbox")
    .usage("[options] -- <command...>")
    .argument("<command...>", "a program and its arguments");
  return (
    withCreateFlags(withCommandFlags(command), "5m more than --timeout, else 1h")
      .option("--download <path[:to]>", "copy a file or folder out afterwards; repeatable", repeated(parseTransfer))
      // Typed out of habit, and always true here.
      .addOption(new Option("--rm").hideHelp())
      .addHelpText(
        "after",
        examples(
          "run -- echo hello",
          "run -t -- bash",
          "run --upload . --download coverage --timeout 5m -- npm test",
          "run -- sh -c 'sort | uniq -c' < words.txt",
        ),
      )
      .action((words: string[], flags: RunFlags) => run(cli, commandFrom(words), flags))
  );
}

async function run(cli: Invocation, command: string[], flags: RunFlags): Promise<void> {
  const plan = await planFrom(cli, flags);
  const provider = await cli.provider();
  const timeoutMs = timeoutOf(flags);
  const neededMs = timeoutMs === undefined ? SESSION_LIFETIME_MS : timeoutMs + SPARE_LIFETIME_MS;
  const ttlMs = flags.ttl ?? Math.min(neededMs, provider.traits.maxTtlMs);
  // The variables go to the one command, which every provider can do.
  const { env, ...options } = plan.options;
  const sandbox = await createTemporary(cli, provider, { ...plan, options: { ...options, ttlMs } }, cli.signal);
  try {
    await runInForeground(cli, sandbox, command, flags, env);
    // Also after a command that failed, which is when its reports matter most.
    await cli.forEach(flags.download ?? [], (transfer) => download(cli, sandbox, transfer, flags));
  } finally {
    if (!(await discard(cli, sandbox))) cli.exitCode ||= EXIT.failure;
  }
}

function download(
  cli: Invocation,
  { files, workdir }: Sandbox,
  transfer: Transfer,
  { exclude }: RunFlags,
): Promise<void> {
  const { from } = transfer;
  return files.download(from, hostPathFor(transfer, workdir), {
    ...showingProgress(cli, `Downloading ${from}`),
    exclude,
  });
}

/** A path under the workdir lands at the same place under the current folder, and any other under its own name. */
function hostPathFor({ from, to }: Transfer, workdir: string): string {
  const name = posix.basename(posix.resolve(workdir, from)) || ".";
  if (to !== undefined) return /[\\/]$|^\.$/.test(to) ? posix.join(to, name) : to;
  const relative = posix.normalize(from);
  return /^(\/|~\/|\.\.(\/|$))/.test(relative) ? name : relative;
}
