import type { Command } from "commander";
import { readEnvFile } from "./env-file.ts";
import { repeated } from "./quantities.ts";

export interface EnvFlags {
  env?: string[];
  envFile?: string[];
}

export function withEnvFlags(command: Command): Command {
  return command
    .option("-e, --env <NAME[=value]>", "set a variable, or pass on your own; repeatable", repeated(String))
    .option("--env-file <file>", "read variables from a .env file; repeatable", repeated(String));
}

/** Files in their order, then `--env` over them. Undefined when there are none. */
export async function envFrom({ env = [], envFile = [] }: EnvFlags): Promise<Record<string, string> | undefined> {
  const entries: [string, string][] = [];
  for (const file of envFile) entries.push(...(await readEnvFile(file, process.env)));
  entries.push(...env.map(parseVariable));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function parseVariable(text: string): [string, string] {
  const equals = text.indexOf("=");
  if (equals >= 0) return [text.slice(0, equals), text.slice(equals + 1)];
  const value = process.env[text];
  if (value === undefined) throw new Error(`--env ${text}: no such variable is set here. Use --env ${text}=value.`);
  return [text, value];
}
