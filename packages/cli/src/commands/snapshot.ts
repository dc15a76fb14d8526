import { type Sandbox, supports } from "@sandport/core";
import { Command } from "commander";
import { examples } from "../help.ts";
import type { Invocation } from "../invocation.ts";
import { findSandbox } from "../sandboxes/find.ts";

export function snapshotCommand(cli: Invocation): Command {
  return new Command("snapshot")
    .description("Save a sandbox's files and print the snapshot, or delete a snapshot")
    .usage("<sandbox> | --delete <snapshot>")
    .argument("<sandbox>", "a name or an id; with --delete, a snapshot")
    .option("-d, --delete", "delete the snapshot")
    .addHelpText(
      "after",
      examples(
        "snapshot dev > dev.snapshot",
        'run --snapshot "$(cat dev.snapshot)" -- ls',
        'snapshot --delete "$(cat dev.snapshot)"',
      ),
    )
    .action((key: string, flags: { delete?: boolean }) => snapshot(cli, key, flags.delete === true));
}

async function snapshot(cli: Invocation, key: string, remove: boolean): Promise<void> {
  const { signal, terminal } = cli;
  const provider = await cli.provider();
  const { name } = provider;
  if (!supports(provider, "snapshots")) throw new Error(`${name} has no snapshots. Save files with "sandport cp".`);
  if (remove) return provider.deleteSnapshot(key, { signal });
  const sandbox = (await findSandbox(provider, key, signal)) as Sandbox<"snapshots">;
  terminal.status(`Taking a snapshot of ${key}`);
  terminal.print(await sandbox.snapshot({ signal }));
}
