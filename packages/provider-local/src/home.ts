import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";

/** The folder in which local runtimes keep their state: the option, else SANDPORT_HOME, else the user's own. */
export function resolveHome(home?: string): string {
  const chosen = home || process.env.SANDPORT_HOME;
  if (chosen) return resolve(chosen);
  const state = process.env.XDG_STATE_HOME;
  return join(state && isAbsolute(state) ? state : join(homedir(), ".local", "state"), "sandport");
}
