import type { Layout } from "../layout/layout.ts";

export interface Confinement {
  readonly layout: Layout;
  /** A folder of the launcher's own. The sandbox's root folder is `root` in it. */
  readonly scratch: string;
  readonly env: Readonly<Record<string, string>>;
  /** Runs as pid 1. */
  readonly command: readonly string[];
  /** For our own copying: lets the command past the modes of the caller's files. */
  readonly ignoresModes?: boolean;
}

export interface Launch {
  /** Its only child is the sandbox's pid 1. Both die with the process that started it. */
  readonly argv: readonly string[];
  /** Writes what `argv` needs into the scratch folder, once the root folder is there. */
  prepare(): void;
}

/** A program that can start a command in new namespaces. */
export interface Launcher {
  readonly name: LauncherName;
  /** Why it loads no seccomp filter, if it does not, in whole sentences. */
  readonly unfiltered?: string | undefined;
  plan(confinement: Confinement): Launch;
}

export type LauncherName = "bubblewrap" | "perl" | "unshare";
