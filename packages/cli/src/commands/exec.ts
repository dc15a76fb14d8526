import { SandboxError } from "@sandport/core";
import { Command, Option } from "commander";
import { describeError } from "../failure.ts";
import { examples } from "../help.ts";
import { type EnvFlags, envFrom, withEnvFlags } from "../input/env-flags.ts";
import type { Invocation } from "../invocation.ts";
import { findSandbox } from "../sandboxes/find.ts";
import { type CommandFlags, commandFrom, runInForeground, withCommandFlags } from "../sandboxes/foreground.ts";

interface Flags extends CommandFlags, EnvFlags {
  detach?: boolean;
}

export function execCommand(cli: Invocation): Command {
  const command = new Command("exec")
    .description("Run a command in a sandbox")
    .usage("[options] <sandbox> [--] <command...>")
    .argument("<sandbox>", "a name or an id")
    .argument("<command...>", "a program and its arguments");
  return withEnvFlags(withCommandFlags(command))
    .addOption(
      new Option("-d, --detach", "leave it running, with no default timeout, and print its job id").conflicts(
        "interactive",
      ),
    )
    .addHelpText(
      "after",
      examples(
        "exec dev -- ls -l",
        "exec -w src -e CI=1 dev -- npm test",
        "exec -t dev -- python3",
        "exec -d dev -- npm start",
      ),
    )
    .action((key: string, words: string[], flags: Flags) => exec(cli, key, commandFrom(words), flags));
}

async function exec(cli: Invocation, key: string, command: string[], flags: Flags): Promise<void> {
  const env = await envFrom(flags);
  const sandbox = await findSandbox(await cli.provider(), key, cli.signal);
  try {
    if (!flags.detach) return await runInForeground(cli, sandbox, command, flags, env);
    const { workdir: cwd, timeout: timeoutMs, tty: terminal } = flags;
    const job = await sandbox.start(command, { cwd, timeoutMs, terminal, env, signal: cli.signal });
    cli.terminal.print(job.id);
  } catch (error) {
    if (!SandboxError.is(error, "OUTCOME_UNKNOWN") || !error.jobId) throw error;
    const remedy = `Before you run it again, look at: sandport logs ${sandbox.id} ${error.jobId}`;
    throw new Error(`${describeError(error)} ${remedy}`, { cause: error });
  }
}
