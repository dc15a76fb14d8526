import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { agentCommand } from "./commands/agent.ts";
import { cpCommand } from "./commands/cp.ts";
import { createCommand } from "./commands/create.ts";
import { doctorCommand } from "./commands/doctor.ts";
import { emulateCommand } from "./commands/emulate.ts";
import { execCommand } from "./commands/exec.ts";
import { extendCommand } from "./commands/extend.ts";
import { forwardCommand } from "./commands/forward.ts";
import { gcCommand } from "./commands/gc.ts";
import { jobsCommand } from "./commands/jobs.ts";
import { killCommand } from "./commands/kill.ts";
import { logsCommand } from "./commands/logs.ts";
import { lsCommand } from "./commands/ls.ts";
import { mcpCommand } from "./commands/mcp.ts";
import { pauseCommand, resumeCommand } from "./commands/pause.ts";
import { provisionCommand } from "./commands/provision.ts";
import { rmCommand } from "./commands/rm.ts";
import { runCommand } from "./commands/run.ts";
import { shellCommand } from "./commands/shell.ts";
import { snapshotCommand } from "./commands/snapshot.ts";
import { examples } from "./help.ts";
import type { GlobalFlags, Invocation } from "./invocation.ts";

export function buildProgram(cli: Invocation): Command {
  const program = new Command("sandport")
    .description("Run commands in sandboxes on your own machine, Kubernetes, Google Cloud or AWS.")
    .version(manifest.version)
    .enablePositionalOptions()
    .addHelpText("after", examples("doctor", "run -- echo hello", "help run"))
    .hook("preAction", (_root, command) => cli.configure(command.optsWithGlobals<GlobalFlags>()));

  const groups = {
    "Run commands:": [runCommand(cli), mcpCommand(cli, manifest.version)],
    "Sandboxes that last:": [
      createCommand,
      lsCommand,
      extendCommand,
      pauseCommand,
      resumeCommand,
      snapshotCommand,
      rmCommand,
      gcCommand,
    ].map((make) => make(cli)),
    "Work in a sandbox:": [
      execCommand,
      shellCommand,
      cpCommand,
      forwardCommand,
      jobsCommand,
      logsCommand,
      killCommand,
    ].map((make) => make(cli)),
    "Set up:": [doctorCommand, emulateCommand, agentCommand, provisionCommand].map((make) => make(cli)),
  };
  for (const [heading, commands] of Object.entries(groups)) {
    for (const command of commands) program.addCommand(command.helpGroup(heading));
  }
  addCommonBehaviour(program, "sandport");
  return program;
}

/** The global flags are declared on every command, so that they may stand before or after its name. */
function addCommonBehaviour(command: Command, path: string): void {
  command
    .optionsGroup("Common options:")
    .option(
      "--provider <name>",
      "local, gcp, aws, kubernetes, or one with its runtime: local:docker (default: SANDPORT_PROVIDER, else local)",
    )
    .option(
      "--scope <scope>",
      "keeps names and listings apart from other apps' (default: SANDPORT_SCOPE, else default)",
    )
    .option("--debug", "log every request, and show stacks")
    .exitOverride()
    .showHelpAfterError(`See "${path} --help".`)
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, "sandport:")) });
  for (const child of command.commands) addCommonBehaviour(child, `${path} ${child.name()}`);
}
