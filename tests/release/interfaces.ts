// The command line and the MCP tools as plain data, and what one release's have lost of another's.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { Command } from "commander";

/** One word or flag that the command line takes. */
interface Input {
  required?: true | undefined;
  value?: "one" | "many" | undefined;
  choices?: readonly string[] | undefined;
}

/** By paths such as "sandport run --timeout" and "sandport cp <2>". */
export type CommandLine = Record<string, Input>;

export function describeCommandLine(command: Command, path = command.name()): CommandLine {
  const inputs: CommandLine = { [path]: {} };
  for (const [index, { required, variadic, argChoices: choices }] of command.registeredArguments.entries()) {
    inputs[`${path} <${index + 1}>`] = { required: required || undefined, value: variadic ? "many" : "one", choices };
  }
  for (const { short, long, mandatory, required, variadic, argChoices: choices } of command.options) {
    const value = variadic ? "many" : required ? "one" : undefined;
    for (const flag of [short, long]) {
      if (flag) inputs[`${path} ${flag}`] = { required: mandatory || undefined, value, choices };
    }
  }
  const children = command.commands.flatMap((child) =>
    [child.name(), ...child.aliases()].map((name) => describeCommandLine(child, `${path} ${name}`)),
  );
  return Object.assign(inputs, ...children);
}

export function commandLineBreaks(before: CommandLine, after: CommandLine): string[] {
  const changed = Object.entries(before).flatMap(([path, was]) => {
    const is = after[path];
    if (!is) return `${path} is gone`;
    if (is.value !== was.value) return `${path} takes other values`;
    return hasAll(is.choices, was.choices) ? [] : `${path} has fewer choices`;
  });
  const demanded = Object.entries(after).filter(
    ([path, { required }]) => required && !before[path]?.required && path.replace(/ \S+$/, "") in before,
  );
  return [...changed, ...demanded.map(([path]) => `${path} is now required`)];
}

export type Schema = { [keyword: string]: unknown };

/** As one JSON Schema, whose properties are the tools. Listing them makes no sandbox. */
export async function describeTools(bin: string, home: string): Promise<Schema> {
  const client = new Client({ name: "test", version: "1" });
  const env = { SANDPORT_HOME: home, SANDPORT_PROVIDER: "local:namespaces" };
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [bin, "mcp"], env }));
  const { tools } = await client.listTools().finally(() => client.close());
  return { properties: Object.fromEntries(tools.map(({ name, inputSchema }) => [name, inputSchema])) };
}

/** Input that `before` takes and `after` refuses or reads otherwise. An unknown keyword counts, if it has changed. */
export function schemaBreaks(before: Schema, after: Schema | undefined, path = "tools"): string[] {
  if (!after) return [`${path} is gone`];
  return Object.keys({ ...before, ...after }).flatMap((keyword) => {
    const [was, is] = [before[keyword], after[keyword]];
    if (keyword === "properties") {
      const [olds, nows] = [was ?? {}, is ?? {}] as [Record<string, Schema>, Record<string, Schema>];
      return Object.entries(olds).flatMap(([name, old]) => schemaBreaks(old, nows[name], `${path}.${name}`));
    }
    return isAsWide(keyword, was, is) ? [] : `${path} has another ${keyword}: ${JSON.stringify(is)}`;
  });
}

function isAsWide(keyword: string, was: unknown, is: unknown): boolean {
  if (keyword === "description" || JSON.stringify(was) === JSON.stringify(is)) return true;
  if (keyword === "default") return false;
  if (is === undefined) return true;
  if (keyword === "required") return hasAll((was ?? []) as string[], is as string[]);
  if (keyword === "enum") return hasAll(is as string[], was as string[] | undefined);
  if (/^(max|exclusiveMax)/.test(keyword)) return Number(is) >= Number(was);
  return /^(min|exclusiveMin)/.test(keyword) && Number(is) <= Number(was);
}

/** No list stands for every value. */
function hasAll(list: readonly string[] | undefined, wanted: readonly string[] | undefined): boolean {
  return list === undefined || (wanted?.every((item) => list.includes(item)) ?? false);
}
