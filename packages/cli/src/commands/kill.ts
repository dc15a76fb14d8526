import { Command } from "commander";
import { examples } from "../help.ts";
import { parseSignal } from "../input/signals.ts";
import type { Invocation } from "../invocation.ts";
import { findSandbox } from "../sandboxes/find.ts";
import { printable, shellWord } from "../terminal/format.ts";

interface Flags {
  signal?: `SIG${string}`;
}

export function killCommand(cli: Invocation): Command {
  return new Command("kill")
    .description("End jobs with all of their processes, or send them a signal")
    .usage("[options] <sandbox> <job...>")
    .argument("<sandbox>", "a name or an id")
    .argument("[job...]", 'ids from "jobs" or "exec -d", or "workload"')
    .option("-s, --signal <signal>", "only send this signal, such as HUP, and do not wait", parseSignal)
    .addHelpText("after", examples("kill dev $(sandport jobs -q dev)", "kill -s HUP web workload"))
    .action((key: string, jobIds: string[], flags: Flags) => kill(cli, key, jobIds, flags));
}

async function kill(cli: Invocation, key: string, jobIds: string[], flags: Flags): Promise<void> {
  const { signal } = cli;
  if (jobIds.length === 0) {
    const word = shellWord(key);
    throw new Error(`Name a job from "sandport jobs ${word}". To end the whole sandbox, use "sandport rm ${word}".`);
  }
  const sandbox = await findSandbox(await cli.provider(), key, signal);
  await cli.forEach(jobIds, async (id) => {
    const job = sandbox.job(id);
    cli.terminal.status(`Stopping ${id}`);
    await (flags.signal ? job.signal(flags.signal, { signal }) : job.cancel({ signal }));
    cli.terminal.print(printable(id));
  });
}
