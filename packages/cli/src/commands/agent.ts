import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Command } from "commander";
import { examples } from "../help.ts";
import type { Invocation } from "../invocation.ts";

interface Flags {
  baseImage?: string;
  force?: boolean;
}

export function agentCommand(cli: Invocation): Command {
  return new Command("agent")
    .description("Write out the in-sandbox agent and a Dockerfile, for a cloud image of your own")
    .argument("[folder]", "where to write them", ".")
    .option("--base-image <image>", "an image with Node and a shell (default: node:22-slim)")
    .option("-f, --force", "replace a Dockerfile that is already there")
    .addHelpText("after", examples("agent ./image && docker build -t my-sandbox ./image"))
    .action((folder: string, flags: Flags) => writeAgent(cli, folder, flags));
}

async function writeAgent(cli: Invocation, folder: string, { baseImage, force }: Flags): Promise<void> {
  if (baseImage !== undefined && !/^[!-~]+$/.test(baseImage)) {
    throw new Error("--base-image must be the name of an image, such as node:22-slim.");
  }
  const { agentDockerfile, agentFileName, agentProgram } = await import("@sandport/agent");
  const [agentPath, dockerfilePath] = [join(folder, agentFileName), join(folder, "Dockerfile")];
  await mkdir(folder, { recursive: true });
  await writeFile(agentPath, agentProgram);
  cli.terminal.print(agentPath);

  // The agent is ours to update, but people edit the Dockerfile.
  const dockerfile = agentDockerfile(baseImage);
  const existing = await readFile(dockerfilePath, "utf8").catch(() => undefined);
  if (existing !== undefined && existing !== dockerfile && !force) {
    return cli.terminal.warn(`${dockerfilePath} was kept as it is. Add --force to replace it.`);
  }
  await writeFile(dockerfilePath, dockerfile);
  cli.terminal.print(dockerfilePath);
}
