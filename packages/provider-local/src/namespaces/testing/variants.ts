// For tests: the choices that `local()` makes by itself.
import { execFileSync } from "node:child_process";
import type { ProviderOptions } from "@sandport/core";
import { namespacesProvider } from "../../providers.ts";
import { findProgram } from "../launch/host-programs.ts";
import type { LauncherName } from "../launch/launcher.ts";

export interface Variant {
  readonly launcher?: LauncherName | undefined;
  /** The sandbox's `sh`. With busybox, its applets also stand in for the host's tools. */
  readonly shell?: "dash" | "bash" | "busybox" | undefined;
}

export function namespacesVariant({ home, launcher, shell, ...common }: Variant & ProviderOptions & { home: string }) {
  return namespacesProvider({ home, launcher, programs: programsFor(shell) }, common);
}

/** The program that this machine lacks for a variant, if any. */
export function missingFor({ launcher, shell }: Variant): string | undefined {
  if (process.platform !== "linux") return "Linux";
  const needed = [launcher && { bubblewrap: "bwrap", unshare: "ip" }[launcher], shell];
  return needed.find((name) => name && !findProgram(name));
}

let applets: string[] | undefined;

function programsFor(shell: Variant["shell"]): Record<string, string> {
  if (!shell) return {};
  const program = findProgram(shell);
  if (!program) throw new Error(`${shell} is not installed.`);
  if (shell !== "busybox") return { sh: program };
  applets ??= execFileSync(program, ["--list"], { encoding: "utf8" }).trim().split("\n");
  return Object.fromEntries(applets.map((name) => [name, program]));
}
