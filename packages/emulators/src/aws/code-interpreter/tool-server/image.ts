import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { AwsSwitches } from "../../switches.ts";

/** With the programs that would bring them back under another name. */
const NOT_IN_BARE_IMAGE = ["setsid", "tar", "gzip", "gunzip", "zcat", "busybox"];

const { SANDPORT_AGENT_ROOT: _, PATH = "", ...machineEnv } = process.env;
let barePath: string | undefined;

/** What the image gives each command. */
export function imageEnv({ image, shell }: AwsSwitches): NodeJS.ProcessEnv {
  if (image === "bare") barePath ??= linkPrograms();
  return { ...machineEnv, PATH: image === "bare" ? barePath : PATH, SHELL: `/bin/${shell}` };
}

/** The backing's files cannot be removed, so a folder of links to the others stands for its whole PATH. */
function linkPrograms(): string {
  const links = "/dev/shm/.emulated-image/bin";
  mkdirSync(links, { recursive: true });
  const taken = new Set(NOT_IN_BARE_IMAGE);
  for (const folder of PATH.split(":").filter(existsSync)) {
    for (const name of readdirSync(folder).filter((each) => !taken.has(each))) {
      symlinkSync(join(folder, name), join(links, name));
      taken.add(name);
    }
  }
  return links;
}
