import type { CommandEnd } from "@sandport/core";
import { Command, Option } from "commander";
import { examples } from "../help.ts";
import type { Invocation } from "../invocation.ts";
import { findSandbox } from "../sandboxes/find.ts";
import { ago, printable, shortDuration, table } from "../terminal/format.ts";

interface Flags {
  all?: boolean;
  json?: boolean;
  quiet?: boolean;
}

export function jobsCommand(cli: Invocation): Command {
  return new Command("jobs")
    .description("List the commands that a sandbox is running")
    .argument("<sandbox>", "a name or an id")
    .option("-a, --all", "also those that have ended")
    .addOption(new Option("-q, --quiet", "print only the ids").conflicts("json"))
    .option("--json", "print JSON")
    .addHelpText("after", examples("jobs dev", "jobs --all --json dev"))
    .action((key: string, flags: Flags) => list(cli, key, flags));
}

async function list(cli: Invocation, key: string, { all, json, quiet }: Flags): Promise<void> {
  const { signal, terminal } = cli;
  const sandbox = await findSandbox(await cli.provider(), key, signal);
  const known = await sandbox.jobs({ signal });
  const jobs = known.filter(({ end }) => all || !end).sort((a, b) => a.startedAt.getTime() - b.startedAt.getTime());
  if (json) return terminal.json(jobs);
  if (quiet) {
    for (const { id } of jobs) terminal.print(printable(id));
    return;
  }
  const rows = jobs.map(({ id, startedAt, end }) => [
    printable(id),
    stateOf(end),
    ago(startedAt),
    end ? shortDuration(end.durationMs) : "-",
  ]);
  terminal.print(table([["JOB", "STATE", "STARTED", "TOOK"], ...rows]));
  if (jobs.length === 0 && known.length > 0) terminal.note("--all shows the jobs that have ended.");
}

function stateOf(end: CommandEnd | undefined): string {
  if (!end) return "running";
  return end.status === "exited" ? `exited ${end.exitCode}` : end.status;
}
