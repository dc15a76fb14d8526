import { Command } from "commander";
import { examples } from "../help.ts";
import { parseCount, parseDuration } from "../input/quantities.ts";
import type { Invocation } from "../invocation.ts";
import { withPackage } from "../optional-package.ts";
import { type CreateFlags, planFrom, withCreateFlags } from "../sandboxes/create-flags.ts";
import { createTemporary } from "../sandboxes/set-up.ts";

const DEFAULT_TTL_MS = 60 * 60_000;
/** Clients give up on a call after 60 s by default. */
const DEFAULT_TIMEOUT_MS = 50_000;

interface Flags extends CreateFlags {
  timeout?: number;
  maxOutput?: number;
  keepAlive?: number;
}

export function mcpCommand(cli: Invocation, version: string): Command {
  const command = new Command("mcp")
    .description("Serve a sandbox to an MCP client on standard input and output")
    .option("--timeout <duration>", "the run tool's default timeout (default: 50s)", parseDuration)
    .option("--max-output <characters>", "how much of any output a model gets (default: 30000)", parseCount)
    .option(
      "--keep-alive <duration>",
      "extend it to this long after each use (default: 1h, but never with --ttl)",
      parseDuration,
    );
  return withCreateFlags(command, "1h")
    .addHelpText("after", examples("mcp", "mcp --provider local:docker --image python:3.13 --upload ./data"))
    .action((flags: Flags) => serve(cli, version, flags));
}

async function serve(cli: Invocation, version: string, flags: Flags): Promise<void> {
  const { serveMcp } = await withPackage("@modelcontextprotocol/server", () => import("@sandport/adapters/mcp"));
  const plan = await planFrom(cli, flags);
  const provider = await cli.provider();
  const defaultTtlMs = Math.min(DEFAULT_TTL_MS, provider.traits.maxTtlMs);
  plan.options.ttlMs ??= defaultTtlMs;
  // A --ttl is a limit.
  const keepAliveMs = flags.keepAlive ?? (flags.ttl === undefined ? defaultTtlMs : 0);
  await serveMcp({
    version,
    createSandbox: (signal) => createTemporary(cli, provider, plan, signal),
    limits: {
      timeoutMs: flags.timeout ?? DEFAULT_TIMEOUT_MS,
      maxOutputChars: flags.maxOutput,
      keepAliveMs: Math.ceil(keepAliveMs),
    },
    signal: cli.signal,
  });
}
