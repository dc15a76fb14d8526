import type { Launcher } from "./launch/launcher.ts";
import type { StateFolder } from "./state/state-folder.ts";

/** What sandboxes are made with on this machine. */
export interface Host {
  readonly state: StateFolder;
  readonly launcher: Launcher;
  /** Links to put first on PATH, by name. */
  readonly programs: Readonly<Record<string, string>>;
}
