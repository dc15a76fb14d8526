import { Command, Option } from "commander";
import { examples } from "../help.ts";
import { addLabel, type Labels } from "../input/labels.ts";
import type { Invocation } from "../invocation.ts";
import { listSandboxes } from "../sandboxes/find.ts";
import { ago, printable, shellWord, shortDuration, table } from "../terminal/format.ts";

interface Flags {
  json?: boolean;
  label?: Labels;
  orphans?: boolean;
  quiet?: boolean;
}

export function lsCommand(cli: Invocation): Command {
  return new Command("ls")
    .alias("ps")
    .description("List the sandboxes of this scope")
    .option("--label <key=value>", "only those with this label; repeatable", addLabel)
    .option("--orphans", "only those that a failed create left, and that were never set up")
    .addOption(new Option("-q, --quiet", "print only the ids").conflicts("json"))
    .option("--json", "print JSON")
    .addHelpText("after", examples("ls", "ls --label team=docs", "ls --provider gcp --json"))
    .action((flags: Flags) => list(cli, flags));
}

async function list(cli: Invocation, { json, label, orphans, quiet }: Flags): Promise<void> {
  const sandboxes = await listSandboxes(await cli.provider(), cli.signal, { labels: label, orphans });
  if (json) return cli.terminal.json(sandboxes);
  if (quiet) {
    for (const { id } of sandboxes) cli.terminal.print(id);
    return;
  }
  const rows = sandboxes.map(({ id, name, state, createdAt, expiresAt, labels = {} }) => [
    id,
    printable(name ?? "-"),
    state,
    ago(createdAt),
    expiresAt ? `in ${shortDuration(expiresAt.getTime() - Date.now())}` : "-",
    Object.entries(labels)
      .map(([key, value]) => printable(shellWord(`${key}=${value}`)))
      .join(" "),
  ]);
  const lastHeading = sandboxes.some(({ labels }) => labels) ? "LABELS" : "";
  cli.terminal.print(table([["ID", "NAME", "STATE", "CREATED", "EXPIRES", lastHeading], ...rows]));
}
