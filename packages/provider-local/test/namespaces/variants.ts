// For tests: the choices that `local()` makes by itself.
import { execFileSync } from "node:child_process";
import type { ProviderOptions } from "@sandport/core";
import { findProgram } from "../../src/namespaces/launch/host-programs.ts";
import type { LauncherName } from "../../src/namespaces/launch/launcher.ts";
import { perl } from "../../src/namespaces/launch/perl.ts";
import { namespacesProvider } from "../../src/providers.ts";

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
  if (launcher === "perl" && !perl()) return "Perl and Linux 5.12";
  const launchers = { bubblewrap: ["bwrap"], perl: ["perl"], unshare: ["ip", "perl"] };
  const choices = launcher ? launchers[launcher] : Object.values(launchers).flat();
  if (!choices.some((name) => findProgram(name))) return choices.join(" or ");
  return shell && !findProgram(shell) ? shell : undefined;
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
