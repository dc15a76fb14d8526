import { type Sandbox, type SandboxProvider, supports } from "@sandport/core";
import { Command, Option } from "commander";
import { examples } from "../help.ts";
import type { Invocation } from "../invocation.ts";
import { findSandbox } from "../sandboxes/find.ts";
import { ago, table } from "../terminal/format.ts";

interface Flags {
  delete?: boolean;
  list?: boolean;
  json?: boolean;
}

export function snapshotCommand(cli: Invocation): Command {
  return new Command("snapshot")
    .description("Save a sandbox's files and print the snapshot, or list or delete snapshots")
    .usage("<sandbox> | --list | --delete <snapshot>")
    .argument("[sandbox]", "a name or an id; with --delete, a snapshot")
    .option("-d, --delete", "delete the snapshot")
    .addOption(new Option("-l, --list", "list the snapshots of this scope").conflicts("delete"))
    .option("--json", "with --list, print JSON")
    .addHelpText(
      "after",
      examples(
        "snapshot dev > dev.snapshot",
        'run --snapshot "$(cat dev.snapshot)" -- ls',
        "snapshot --list",
        'snapshot --delete "$(cat dev.snapshot)"',
      ),
    )
    .action((key: string | undefined, flags: Flags) => (flags.list ? list : takeOrDelete)(cli, key, flags));
}

async function takeOrDelete(cli: Invocation, key: string | undefined, flags: Flags): Promise<void> {
  const { signal, terminal } = cli;
  if (key === undefined) throw new Error("Give a sandbox to save, --list, or --delete and a snapshot.");
  if (flags.json) throw new Error("--json goes with --list.");
  const provider = await providerWithSnapshots(cli);
  if (flags.delete) return provider.deleteSnapshot(key, { signal });
  const sandbox = (await findSandbox(provider, key, signal)) as Sandbox<"snapshots">;
  terminal.status(`Taking a snapshot of ${key}`);
  terminal.print(await sandbox.snapshot({ signal }));
}

async function list(cli: Invocation, key: string | undefined, { json }: Flags): Promise<void> {
  if (key !== undefined) throw new Error("--list shows all of this scope's snapshots, and takes no sandbox.");
  const snapshots = await (await providerWithSnapshots(cli)).listSnapshots({ signal: cli.signal });
  if (json) return cli.terminal.json(snapshots);
  const rows = snapshots.map(({ snapshot, createdAt }) => [ago(createdAt), snapshot]);
  cli.terminal.print(table([["CREATED", "SNAPSHOT"], ...rows]));
}

async function providerWithSnapshots(cli: Invocation): Promise<SandboxProvider<"snapshots">> {
  const provider = await cli.provider();
  const { name } = provider;
  if (supports(provider, "snapshots")) return provider;
  throw new Error(`${name} has no snapshots. Copy a sandbox with "create --from", or save files with "sandport cp".`);
}
