import { gcpEnvironment } from "@sandport/auto/settings";
import type { SandboxInfo } from "@sandport/core";
import { Command } from "commander";
import { examples } from "../help.ts";
import { parseAge } from "../input/quantities.ts";
import type { Invocation } from "../invocation.ts";
import { listSandboxes } from "../sandboxes/find.ts";
import { type Change, changeTable } from "../terminal/changes.ts";

const DEFAULT_AGE_MS = 24 * 60 * 60_000;

interface Flags {
  olderThan?: number;
  dryRun?: boolean;
  json?: boolean;
}

export function gcCommand(cli: Invocation): Command {
  return new Command("gc")
    .description("Remove this scope's old sandboxes, those that were never set up, and unused cloud templates")
    .option("--older-than <duration>", "how old they must be, busy or not; 0 takes all (default: 1d)", parseAge)
    .option("--dry-run", "only say what would go")
    .option("--json", "print JSON")
    .addHelpText("after", examples("gc --dry-run", "gc --provider gcp --scope ci --older-than 2h"))
    .action((flags: Flags) => collect(cli, flags));
}

async function collect(cli: Invocation, { olderThan = DEFAULT_AGE_MS, dryRun, json }: Flags): Promise<void> {
  const { signal, terminal } = cli;
  const provider = await cli.provider();
  // A sandbox of unknown age is not known to be old.
  const old = (await listSandboxes(provider, signal)).filter(
    ({ createdAt }) => olderThan === 0 || (createdAt && Date.now() - createdAt.getTime() >= olderThan),
  );
  const changes: Change[] = [];
  const remove = async ({ id, name }: SandboxInfo, reason: string | undefined): Promise<void> => {
    terminal.status(`Removing ${name ?? id}`);
    if (!dryRun) await provider.terminate(id, { signal });
    changes.push({ action: "delete", kind: "sandbox", name: id, reason });
  };
  await cli.forEach(old, (info) => remove(info, info.name && `It is named "${info.name}".`));
  // Only now, so that those which were old anyway need not be asked.
  const orphans = olderThan === 0 ? [] : await listSandboxes(provider, signal, { orphans: true });
  const young = orphans.filter(({ id }) => !old.some((info) => info.id === id));
  await cli.forEach(young, (info) => remove(info, "It was never set up."));
  try {
    if (provider.name.startsWith("gcp:")) changes.push(...(await collectTemplates(cli, olderThan, dryRun)));
  } finally {
    if (json) terminal.json(changes);
    else terminal.print(changeTable(changes, dryRun));
  }
}

async function collectTemplates(cli: Invocation, olderThanMs: number, dryRun: boolean | undefined): Promise<Change[]> {
  const { removeUnusedGcpTemplates } = await import("@sandport/provider-gcp/provision");
  const target = { ...gcpEnvironment(), ...cli.providerOptions };
  return removeUnusedGcpTemplates(target, { olderThanMs, dryRun, signal: cli.signal });
}
