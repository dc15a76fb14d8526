import { join } from "node:path";
import { expect, test } from "vitest";
import { Invocation } from "../../packages/cli/src/invocation.ts";
import { buildProgram } from "../../packages/cli/src/program.ts";
import { packedInstall } from "../support/packed.ts";
import commandLine from "./0.1.0/command-line.json" with { type: "json" };
import tools from "./0.1.0/mcp-tools.json" with { type: "json" };
import { commandLineBreaks, describeCommandLine, describeTools, schemaBreaks } from "./interfaces.ts";

test("the command line takes all that 0.1.0's did", async () => {
  const cli = new Invocation([]);
  const today = describeCommandLine(buildProgram(cli));
  await cli.close();
  expect(commandLineBreaks(commandLine, today)).toEqual([]);
});

test.each([
  [{ "sandport run --terminal": {}, "sandport shell": {}, "sandport shell <1>": { required: true } }, []],
  [{ "sandport run --egress": { value: "one" } }, []],
  [{ "sandport run --egress": { value: "one", choices: ["deny"] } }, ["sandport run --egress has fewer choices"]],
  [{ "sandport ls --json": { value: "one" } }, ["sandport ls --json takes other values"]],
  [{ "sandport ls <1>": { required: true } }, ["sandport ls <1> is now required"]],
])("the change %j to the command line breaks %j", (change, breaks) => {
  expect(commandLineBreaks(commandLine, { ...commandLine, ...change })).toEqual(breaks);
});

test("a flag that is removed is a break", () => {
  const { "sandport run -e": _, ...rest } = commandLine;
  expect(commandLineBreaks(commandLine, rest)).toEqual(["sandport run -e is gone"]);
});

test("the MCP tools take all that 0.1.0's did", { timeout: 600_000 }, async () => {
  await using app = await packedInstall();
  expect(schemaBreaks(tools, await describeTools(app.bin, join(app.folder, "home")))).toEqual([]);
});

test.each([
  ["a new tool", (all) => Object.assign(all, { fetch: { required: ["port"] } }), 0],
  ["a new optional field", ({ run }) => Object.assign(run.properties, { terminal: { type: "boolean" } }), 0],
  ["a higher limit", ({ poll }) => Object.assign(poll.properties.wait_seconds, { maximum: 55 }), 0],
  ["a lower limit", ({ poll }) => Object.assign(poll.properties.wait_seconds, { maximum: 5 }), 1],
  ["a new limit", ({ run }) => Object.assign(run.properties.command, { maxLength: 1000 }), 1],
  ["another type", ({ run }) => Object.assign(run.properties.command, { type: "array" }), 1],
  ["a required field", ({ run }) => run.required.push("cwd"), 1],
  ["a removed field", ({ run }) => delete run.properties.stdin, 1],
  ["a removed tool", (all) => delete all.cancel, 1],
])("%s in the MCP tools is judged rightly", (_, change, count) => {
  const changed = structuredClone(tools);
  change(changed.properties);
  expect(schemaBreaks(tools, changed)).toHaveLength(count);
});
