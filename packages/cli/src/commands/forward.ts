import { setTimeout as delay } from "node:timers/promises";
import { type PortForward, type Sandbox, SandboxError } from "@sandport/core";
import { Command } from "commander";
import { examples } from "../help.ts";
import { type PortPair, parsePortPair, repeated } from "../input/quantities.ts";
import type { Invocation } from "../invocation.ts";
import { findSandbox } from "../sandboxes/find.ts";

const CHECK_INTERVAL_MS = 5000;

export function forwardCommand(cli: Invocation): Command {
  return new Command("forward")
    .description("Reach a sandbox's ports from this machine, until Ctrl-C")
    .argument("<sandbox>", "a name or an id")
    .argument("<port...>", "PORT, or HOST_PORT:PORT, where a HOST_PORT of 0 is any free one", repeated(parsePortPair))
    .addHelpText("after", examples("forward dev 3000", "forward dev 8080:80 0:5432"))
    .action((key: string, pairs: PortPair[]) => forward(cli, key, pairs));
}

async function forward(cli: Invocation, key: string, pairs: PortPair[]): Promise<void> {
  const { signal, terminal } = cli;
  const sandbox = await findSandbox(await cli.provider(), key, signal);
  const open: PortForward[] = [];
  try {
    for (const { hostPort, guestPort } of pairs) open.push(await sandbox.forward(guestPort, { hostPort, signal }));
    for (const { url } of open) terminal.print(url);
    terminal.status(`Forwarding to ${key}. Ctrl-C stops it.`);
    await throwWhenGone(sandbox, signal);
  } finally {
    await Promise.all(open.map((port) => port.close()));
  }
}

/** A port stays open after its sandbox has ended, and would refuse every connection for ever. */
async function throwWhenGone(sandbox: Sandbox, signal: AbortSignal): Promise<never> {
  for (;;) {
    await delay(CHECK_INTERVAL_MS, undefined, { signal });
    await sandbox.info({ signal }).catch((error: unknown) => {
      // An outage may pass.
      if (!SandboxError.is(error) || !error.retryable) throw error;
    });
  }
}
