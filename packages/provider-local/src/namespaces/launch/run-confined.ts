import { once } from "node:events";
import { join } from "node:path";
import { type Bind, combine } from "../layout/layout.ts";
import { writeRootFolder } from "../layout/root-folder.ts";
import { programsLayout, SYSTEM_PATH } from "../layout/system.ts";
import type { Launcher } from "./launcher.ts";
import { spawnSealed } from "./spawn-sealed.ts";

export interface ConfinedTask {
  readonly command: readonly string[];
  /** All that it sees besides the host's programs. */
  readonly binds: readonly Bind[];
  readonly scratch: string;
}

/** Runs one command of ours in namespaces of its own, and gives what it printed on standard error. */
export async function runConfined(
  launcher: Launcher,
  { command, binds, scratch }: ConfinedTask,
  signal: AbortSignal,
): Promise<{ ok: boolean; errors: string }> {
  const layout = combine(programsLayout(), { binds });
  const launch = launcher.plan({ layout, scratch, env: { PATH: SYSTEM_PATH }, command, ignoresModes: true });
  writeRootFolder(join(scratch, "root"), layout);
  launch.prepare();

  signal.throwIfAborted();
  const child = spawnSealed(launch.argv, { detached: false });
  let errors = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    errors += text;
    if (errors.length > 8 * 1024 * 1024) child.kill("SIGKILL");
  });
  const kill = (): boolean => child.kill("SIGKILL");
  signal.addEventListener("abort", kill);
  const [code] = await once(child, "close").finally(() => signal.removeEventListener("abort", kill));
  signal.throwIfAborted();
  return { ok: code === 0, errors: code === null ? `It was killed. ${errors}` : errors };
}
