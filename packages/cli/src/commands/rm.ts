import { Command } from "commander";
import { examples } from "../help.ts";
import type { Invocation } from "../invocation.ts";
import { findId, noSuchSandbox } from "../sandboxes/find.ts";
import { printable } from "../terminal/format.ts";

export function rmCommand(cli: Invocation): Command {
  return new Command("rm")
    .description("End sandboxes, and wait until they are gone")
    .argument("<sandbox...>", "names or ids")
    .option("-f, --force", "do not mind one that is not there")
    .addHelpText("after", examples("rm dev", "rm -f $(sandport ls -q)"))
    .action((keys: string[], { force }: { force?: boolean }) => remove(cli, keys, force === true));
}

async function remove(cli: Invocation, keys: string[], force: boolean): Promise<void> {
  const provider = await cli.provider();
  await cli.forEach(keys, async (key) => {
    const id = await findId(provider, key, cli.signal);
    if (id === undefined && force) return;
    if (id === undefined) throw noSuchSandbox(provider, key);
    cli.terminal.status(`Removing ${key}`);
    await provider.terminate(id, { signal: cli.signal });
    cli.terminal.print(printable(key));
  });
}
