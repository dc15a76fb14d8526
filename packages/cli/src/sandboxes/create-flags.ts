import { stat } from "node:fs/promises";
import { basename } from "node:path";
import type { Capability, CreateOptions, Isolation, Mount, Sandbox, TransferOptions } from "@sandport/core";
import { type Command, Option } from "commander";
import { type EnvFlags, envFrom, withEnvFlags } from "../input/env-flags.ts";
import { checkExcludeFlags, type ExcludeFlags, withExcludeFlags } from "../input/exclude-flags.ts";
import { addLabel, type Labels } from "../input/labels.ts";
import { parseMount, parseTransfer, type Transfer } from "../input/paths.ts";
import { parseCpus, parseDuration, parseMemory, parsePort, repeated } from "../input/quantities.ts";
import { secretsFrom } from "../input/secrets.ts";
import type { Invocation } from "../invocation.ts";
import { findSandbox } from "./find.ts";
import { missingOnHost } from "./transfer.ts";

export interface CreateFlags extends EnvFlags, ExcludeFlags {
  ttl?: number;
  idle?: number;
  label?: Labels;
  from?: string;
  fromProvider?: string;
  upload?: Transfer[];
  image?: string;
  cpus?: number;
  memory?: number;
  egress?: string;
  secret?: string[];
  port?: number[];
  mount?: Mount[];
  snapshot?: string;
  isolation?: Isolation;
}

const ISOLATIONS: Isolation[] = ["namespaces", "container", "gvisor", "microvm"];

export function withCreateFlags(command: Command, defaultTtl: string): Command {
  withEnvFlags(command).option(
    "--upload <path[:to]>",
    "copy a file, or a folder's contents, in first; repeatable",
    repeated(parseTransfer),
  );
  return withExcludeFlags(command)
    .option("--from <sandbox>", "start with a copy of this sandbox's workdir and variables")
    .option("--from-provider <name>", "where that sandbox is (default: the same provider)")
    .option("--ttl <duration>", `the sandbox's lifetime, such as 90s or 2h (default: ${defaultTtl})`, parseDuration)
    .option("--idle <duration>", "end it sooner, once it has had no call and no job for this long", parseDuration)
    .option("--label <key=value>", 'a label, for "ls --label"; repeatable', addLabel)
    .option("--image <image>", "the container image")
    .option("--cpus <number>", "limit the processors", parseCpus)
    .option("-m, --memory <size>", "limit the memory, such as 512m or 2g", parseMemory)
    .option("--egress <rule>", "outbound network: deny, allow, or domains with commas between them")
    .option(
      "--secret <NAME@domain>",
      "send your variable to this domain, with only a placeholder inside; repeatable",
      repeated(String),
    )
    .option("-p, --port <port>", "reach this port of the sandbox from the host; repeatable", repeated(parsePort))
    .option(
      "-v, --mount <host:path[:rw]>",
      "show a host path inside, read-only by default; repeatable",
      repeated(parseMount),
    )
    .option("--snapshot <snapshot>", "start from a snapshot")
    .addOption(new Option("--isolation <level>", "refuse anything weaker").choices(ISOLATIONS));
}

/** What a sandbox is made from. Everything that can be checked on the host has been. */
export interface Plan {
  options: CreateOptions<Capability>;
  uploads: { from: string; to: string }[];
  leaveOut?: Pick<TransferOptions, "exclude" | "gitignore">;
}

export async function planFrom(cli: Invocation, flags: CreateFlags & { download?: Transfer[] }): Promise<Plan> {
  const { ttl, image, cpus, memory, egress, port, mount, snapshot, isolation, upload = [], exclude, gitignore } = flags;
  checkExcludeFlags(flags, { in: upload.length > 0, out: flags.download !== undefined });
  const options = {
    env: await envFrom(flags),
    from: await sourceOf(cli, flags),
    ttlMs: ttl,
    idleTimeoutMs: flags.idle,
    labels: flags.label,
    image,
    cpus,
    memoryMb: memory,
    egress:
      egress === undefined || egress === "deny" || egress === "allow"
        ? egress
        : { domains: egress.split(",").map((domain) => domain.trim()) },
    secrets: secretsFrom(flags.secret),
    ports: port,
    mounts: mount,
    snapshot,
    requireIsolation: isolation,
  } as const;
  const uploads = upload.map(async ({ from, to }) => {
    const source = await stat(from).catch(missingOnHost(from));
    if (source.isDirectory()) return { from, to: to ?? "." };
    return { from, to: to === undefined || /(^|\/)\.?$/.test(to) ? `${to ?? "."}/${basename(from)}` : to };
  });
  return { options, uploads: await Promise.all(uploads), leaveOut: { exclude, gitignore } };
}

async function sourceOf(cli: Invocation, { from, fromProvider }: CreateFlags): Promise<Sandbox | undefined> {
  if (from !== undefined) return findSandbox(await cli.provider(fromProvider), from, cli.signal);
  if (fromProvider !== undefined) throw new Error("--from-provider needs --from, with the sandbox to copy.");
  return undefined;
}
