import { stat } from "node:fs/promises";
import { basename, join, posix } from "node:path";
import type { Sandbox } from "@sandport/core";
import { Command } from "commander";
import { examples } from "../help.ts";
import { checkExcludeFlags, type ExcludeFlags, withExcludeFlags } from "../input/exclude-flags.ts";
import { parseLocation } from "../input/paths.ts";
import type { Invocation } from "../invocation.ts";
import { findSandbox } from "../sandboxes/find.ts";
import { missingOnHost, showingProgress } from "../sandboxes/transfer.ts";

export function cpCommand(cli: Invocation): Command {
  return withExcludeFlags(new Command("cp"))
    .description("Copy a file or folder into or out of a sandbox")
    .argument("<from>", 'a local path, SANDBOX:PATH, or "-" for standard input; FOLDER/. is its contents')
    .argument("<to>", 'a local path, SANDBOX:PATH, or "-" for standard output')
    .addHelpText(
      "after",
      examples(
        "cp ./src dev:",
        "cp --gitignore --exclude .git . dev:",
        "cp dev:out/report.html .",
        "cp dev:notes.txt -",
      ),
    )
    .action((from: string, to: string, flags: ExcludeFlags) => copy(cli, from, to, flags));
}

async function copy(cli: Invocation, fromText: string, toText: string, flags: ExcludeFlags): Promise<void> {
  const [from, to] = [parseLocation(fromText), parseLocation(toText)];
  const key = from.sandbox ?? to.sandbox;
  if (key === undefined || (from.sandbox !== undefined && to.sandbox !== undefined)) {
    throw new Error("Exactly one of the two paths must be in a sandbox, written SANDBOX:PATH.");
  }
  const betweenPaths = fromText !== "-" && toText !== "-";
  checkExcludeFlags(flags, {
    in: betweenPaths && from.sandbox === undefined,
    out: betweenPaths && to.sandbox === undefined,
  });
  const sandbox = await findSandbox(await cli.provider(), key, cli.signal);
  await (from.sandbox === undefined ? copyIn : copyOut)(cli, sandbox, from.path, to.path, flags);
}

async function copyIn(
  cli: Invocation,
  { files }: Sandbox,
  from: string,
  to: string,
  { exclude, gitignore }: ExcludeFlags,
): Promise<void> {
  const { signal } = cli;
  if (from === "-") {
    signal.addEventListener("abort", () => process.stdin.destroy(signal.reason));
    return files.write(to, process.stdin, { signal });
  }
  await stat(from).catch(missingOnHost(from));
  const intoFolder = to.endsWith("/") || (await files.stat(to, { signal }))?.type === "directory";
  const target = intoFolder ? `${to}/${entryName(basename(from))}` : to;
  await files.upload(from, target, { ...showingProgress(cli, `Uploading ${from}`), exclude, gitignore });
}

async function copyOut(
  cli: Invocation,
  { files }: Sandbox,
  from: string,
  to: string,
  { exclude }: ExcludeFlags,
): Promise<void> {
  if (to === "-") {
    for await (const data of files.readStream(from, { signal: cli.signal })) await cli.terminal.relay("stdout", data);
    return;
  }
  const intoFolder = /[\\/]$/.test(to) || (await stat(to).catch(() => undefined))?.isDirectory();
  const target = intoFolder ? join(to, entryName(posix.basename(from))) : to;
  await files.download(from, target, { ...showingProgress(cli, `Downloading ${from}`), exclude });
}

/** As in cp(1), a source that has no name of its own gives its contents. */
function entryName(base: string): string {
  return base === ".." || base === "~" || base === "" ? "." : base;
}
