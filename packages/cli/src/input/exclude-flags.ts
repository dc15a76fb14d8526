import type { Command } from "commander";
import { repeated } from "./quantities.ts";

export interface ExcludeFlags {
  exclude?: string[];
  gitignore?: boolean;
}

export function withExcludeFlags(command: Command): Command {
  return command
    .option("--exclude <pattern>", "leave a name or path, with * and ?, out of copies; repeatable", repeated(String))
    .option("--gitignore", "leave out of an upload what its .gitignore files ignore");
}

/** Someone who gives these expects a file to stay behind, so they must not be taken and ignored. */
export function checkExcludeFlags({ exclude, gitignore }: ExcludeFlags, copies: { in: boolean; out: boolean }): void {
  if (gitignore && !copies.in) throw new Error("--gitignore applies only to an upload, and there is none.");
  if (exclude && !copies.in && !copies.out) {
    throw new Error("--exclude applies only to an upload or a download, and there is none.");
  }
}
