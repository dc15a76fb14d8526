import { Command } from "commander";
import { examples } from "../help.ts";
import { type EnvFlags, envFrom, withEnvFlags } from "../input/env-flags.ts";
import type { Invocation } from "../invocation.ts";
import { findSandbox } from "../sandboxes/find.ts";
import { runInForeground } from "../sandboxes/foreground.ts";

/** Not a login shell, whose /etc/profile would replace the image's PATH. */
const BEST_SHELL = ["sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"];

interface Flags extends EnvFlags {
  workdir?: string;
}

export function shellCommand(cli: Invocation): Command {
  const command = new Command("shell")
    .description("Open a shell in a sandbox")
    .argument("<sandbox>", "a name or an id")
    .option("-w, --workdir <path>", "the folder to start in");
  return withEnvFlags(command)
    .addHelpText("after", "\nIf the sandbox stops answering, press Enter, then ~ and a full stop.")
    .addHelpText("after", examples("shell dev", "shell -w src dev"))
    .action((key: string, flags: Flags) => shell(cli, key, flags));
}

async function shell(cli: Invocation, key: string, flags: Flags): Promise<void> {
  const env = await envFrom(flags);
  const sandbox = await findSandbox(await cli.provider(), key, cli.signal);
  // As with ssh, a piped script gets no terminal, and so no prompts and no echo.
  const tty = process.stdin.isTTY === true;
  await runInForeground(cli, sandbox, BEST_SHELL, { ...flags, stdin: true, tty }, env);
}
