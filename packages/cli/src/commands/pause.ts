import type { Sandbox } from "@sandport/core";
import { Command } from "commander";
import { examples } from "../help.ts";
import type { Invocation } from "../invocation.ts";
import { findSandbox } from "../sandboxes/find.ts";
import { printable } from "../terminal/format.ts";

export function pauseCommand(cli: Invocation): Command {
  return command(cli, "pause", "Pausing").description("Freeze sandboxes; their lifetimes go on");
}

export function resumeCommand(cli: Invocation): Command {
  return command(cli, "resume", "Resuming").description("Let paused sandboxes go on");
}

function command(cli: Invocation, verb: "pause" | "resume", progress: string): Command {
  const { signal, terminal } = cli;
  return new Command(verb)
    .argument("<sandbox...>", "names or ids")
    .addHelpText("after", examples(`${verb} dev`))
    .action(async (keys: string[]) => {
      const provider = await cli.provider();
      await cli.forEach(keys, async (key) => {
        // A provider that cannot pause says so itself, and what to use instead.
        const sandbox = (await findSandbox(provider, key, signal)) as Sandbox<"pause">;
        terminal.status(`${progress} ${key}`);
        await sandbox[verb]({ signal });
        terminal.print(printable(key));
      });
    });
}
