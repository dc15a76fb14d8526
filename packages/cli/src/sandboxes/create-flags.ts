import { stat } from "node:fs/promises";
import { basename } from "node:path";
import type { Capability, CreateOptions, Isolation, Mount } from "@sandport/core";
import { type Command, Option } from "commander";
import { type EnvFlags, envFrom, withEnvFlags } from "../input/env-flags.ts";
import { parseMount, parseTransfer, type Transfer } from "../input/paths.ts";
import { parseCpus, parseDuration, parseMemory, parsePort, repeated } from "../input/quantities.ts";
import { missingOnHost } from "./transfer.ts";

export interface CreateFlags extends EnvFlags {
  ttl?: number;
  upload?: Transfer[];
  image?: string;
  cpus?: number;
  memory?: number;
  egress?: string;
  port?: number[];
  mount?: Mount[];
  snapshot?: string;
  isolation?: Isolation;
}

const ISOLATIONS: Isolation[] = ["namespaces", "container", "gvisor", "microvm"];

export function withCreateFlags(command: Command, defaultTtl: string): Command {
  return withEnvFlags(command)
    .option(
      "--upload <path[:to]>",
      "copy a file, or a folder's contents, in first; repeatable",
      repeated(parseTransfer),
    )
    .option("--ttl <duration>", `the sandbox's lifetime, such as 90s or 2h (default: ${defaultTtl})`, parseDuration)
    .option("--image <image>", "the container image")
    .option("--cpus <number>", "limit the processors", parseCpus)
    .option("-m, --memory <size>", "limit the memory, such as 512m or 2g", parseMemory)
    .option("--egress <rule>", "outbound network: deny, allow, or domains with commas between them")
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
}

export async function planFrom(flags: CreateFlags): Promise<Plan> {
  const { ttl, image, cpus, memory, egress, port, mount, snapshot, isolation, upload = [] } = flags;
  const options = {
    env: await envFrom(flags),
    ttlMs: ttl,
    image,
    cpus,
    memoryMb: memory,
    egress:
      egress === undefined || egress === "deny" || egress === "allow"
        ? egress
        : { domains: egress.split(",").map((domain) => domain.trim()) },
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
  return { options, uploads: await Promise.all(uploads) };
}
