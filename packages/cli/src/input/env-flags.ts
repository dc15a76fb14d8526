import { stat } from "node:fs/promises";
import type { Command } from "commander";
import { readEnvFile } from "./env-file.ts";
import { repeated } from "./quantities.ts";

export interface EnvFlags {
  env?: string[];
  envFile?: string[];
  dotenv?: string[];
}

export function withEnvFlags(command: Command): Command {
  return command
    .option("-e, --env <NAME[=value]>", "set a variable, or pass on your own; repeatable", repeated(String))
    .option("--env-file <file>", "read variables from a .env file; repeatable", repeated(String))
    .option("--dotenv <file>", "the same, for a pipe or a file that Node itself should not read", repeated(String));
}

/** Files in their order, then `--env` over them. Undefined when there are none. */
export async function envFrom({
  env = [],
  envFile = [],
  dotenv = [],
}: EnvFlags): Promise<Record<string, string> | undefined> {
  const entries: [string, string][] = [];
  for (const file of envFile) await refuseDrainedPipe(file);
  for (const file of [...envFile, ...dotenv]) entries.push(...(await readEnvFile(file, process.env)));
  entries.push(...env.map(parseVariable));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Node takes `--env-file` for its own flag even after a script's name, and has read the file before sandport starts. */
async function refuseDrainedPipe(path: string): Promise<void> {
  const file = await stat(path).catch(() => undefined);
  if (file?.isFIFO() || file?.isSocket()) {
    throw new Error(`--env-file ${path} is a pipe, which Node itself empties first. Give it to --dotenv instead.`);
  }
}

function parseVariable(text: string): [string, string] {
  const equals = text.indexOf("=");
  if (equals >= 0) return [text.slice(0, equals), text.slice(equals + 1)];
  const value = process.env[text];
  if (value === undefined) throw new Error(`--env ${text}: no such variable is set here. Use --env ${text}=value.`);
  return [text, value];
}
