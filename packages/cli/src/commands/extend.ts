import { supports } from "@sandport/core";
import { Command } from "commander";
import { examples } from "../help.ts";
import { parseDuration } from "../input/quantities.ts";
import type { Invocation } from "../invocation.ts";
import { findSandbox } from "../sandboxes/find.ts";
import { shellWord, shortDuration } from "../terminal/format.ts";

/** A backend may keep its deadlines in whole seconds. */
const ROUNDING_MS = 1000;

export function extendCommand(cli: Invocation): Command {
  return new Command("extend")
    .description("Keep a sandbox for longer, and print when it will end")
    .argument("<sandbox>", "a name or an id")
    .argument("<duration>", "how long it should live from now; it is never shortened", parseDuration)
    .addHelpText("after", examples("extend dev 2h"))
    .action((key: string, ttlMs: number) => extend(cli, key, ttlMs));
}

async function extend(cli: Invocation, key: string, ttlMs: number): Promise<void> {
  const { signal, terminal } = cli;
  const provider = await cli.provider();
  const sandbox = await findSandbox(provider, key, signal);
  const remedy = `Move the work to a new one: sandport create --from ${shellWord(key)}`;
  if (!supports(sandbox, "extend")) throw new Error(`${provider.name} cannot extend a sandbox. ${remedy}`);
  const wanted = Date.now() + ttlMs;
  const expiresAt = await sandbox.extend(ttlMs, { signal });
  terminal.print(expiresAt.toISOString());
  if (expiresAt.getTime() < wanted - ROUNDING_MS) {
    const left = shortDuration(expiresAt.getTime() - Date.now());
    terminal.warn(`"${key}" ends in ${left}, which is the most that ${provider.name} allows. ${remedy}`);
  }
}
