import { Command, Option } from "commander";
import { examples } from "../help.ts";
import type { Invocation } from "../invocation.ts";
import { listSandboxes } from "../sandboxes/find.ts";
import { printable, shortDuration, table } from "../terminal/format.ts";

interface Flags {
  json?: boolean;
  quiet?: boolean;
}

export function lsCommand(cli: Invocation): Command {
  return new Command("ls")
    .alias("ps")
    .description("List the sandboxes of this scope")
    .addOption(new Option("-q, --quiet", "print only the ids").conflicts("json"))
    .option("--json", "print JSON")
    .addHelpText("after", examples("ls", "ls --provider gcp --json"))
    .action((flags: Flags) => list(cli, flags));
}

async function list(cli: Invocation, { json, quiet }: Flags): Promise<void> {
  const sandboxes = await listSandboxes(await cli.provider(), cli.signal);
  if (json) return cli.terminal.json(sandboxes);
  if (quiet) {
    for (const { id } of sandboxes) cli.terminal.print(id);
    return;
  }
  const now = Date.now();
  const rows = sandboxes.map(({ id, name, state, createdAt, expiresAt }) => [
    id,
    printable(name ?? "-"),
    state,
    createdAt ? `${shortDuration(now - createdAt.getTime())} ago` : "-",
    expiresAt ? `in ${shortDuration(expiresAt.getTime() - now)}` : "-",
  ]);
  cli.terminal.print(table([["ID", "NAME", "STATE", "CREATED", "EXPIRES"], ...rows]));
}
