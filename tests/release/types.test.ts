import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "../../scripts/repository.ts";
import { packedInstall } from "../support/packed.ts";
import { typeBreaks } from "./type-breaks.ts";

const PROGRAMS = ["whole-api.ts", "third-party.ts"];

/** Edits of 0.1.0's declarations: the text, what replaces it, and the break that must be found. */
const BREAKS = [
  ["diagnostics, supports }", "supports }", /sandport.diagnostics is gone/],
  ["mergeOutput?: boolean | undefined;", "", /mergeOutput is gone/],
  ['leftovers?: "keep" | "end"', 'leftovers?: "keep"', /leftovers no longer has "end"/],
  ["cwd?: string | undefined", "cwd?: string", /cwd no longer has undefined|cwd was undefined/],
  ["readText(path: string,", "readText(path: `/${string}`,", /readText\(path\) was string/],
  ["mkdir(path: string, options?", "mkdir(path: string, options", /mkdir\(options\)/],
  ["close(): Promise<void>", "close(how: string): Promise<void>", /close\(how\) is now required/],
  ["readonly ok: boolean", "readonly ok?: boolean", /ok may now be absent/],
  ['"cancelled" | "abandoned"', '"cancelled" | "abandoned" | "lost"', /status may now be "lost"/],
  ["readonly maxLabelLength?", "readonly maxLabelLength", /defineProvider.*maxLabelLength/],
  ["interface Traits {", "interface Traits { readonly gpu: boolean;", /traits.gpu is now required/],
  ['"snapshots" | "list" | "resources" | "egress">', '"snapshots" | "resources" | "egress">', /gcp\.gcp\(\)/],
];
const ADDITIONS = [
  ['type Capability = "image"', 'type Capability = "labels" | "image"'],
  ['type ErrorCode = "INVALID_INPUT"', 'type ErrorCode = "NEW" | "INVALID_INPUT"'],
  ["interface RunOptions extends CallOptions {", "interface RunOptions extends CallOptions { terminal?: boolean;"],
  ["job(id: string): Job;", "job(key: { idempotencyKey: string }): Job; job(id: string): Job; fetch(): void;"],
  ["interface Budgets {", "interface Budgets { startMs: number;"],
  ["interface SandboxSpec {", "interface SandboxSpec { readonly labels: string[];"],
  ["close(): Promise<void>", "close(how?: string): Promise<void>"],
];

const state = {};

/** A folder with the programs, in which "sandport" is 0.1.0 with these edits. With none given, it is today's. */
function lay(name, edits?) {
  const folder = join(state.app.folder, name);
  for (const file of PROGRAMS) cpSync(join(import.meta.dirname, file), join(folder, file));
  if (!edits) return folder;
  const home = join(folder, "node_modules/sandport");
  cpSync(join(import.meta.dirname, "0.1.0/types"), home, { recursive: true });
  const exports = { ".": "./index.js", "./*": "./*.js" };
  const files = readdirSync(home).flatMap((file) => (file.endsWith(".d.ts") ? join(home, file) : []));
  writeFileSync(join(home, "package.json"), JSON.stringify({ type: "module", exports }));
  for (const [text, replacement] of edits) {
    const holders = files.filter((file) => readFileSync(file, "utf8").includes(text));
    expect(holders, text).not.toEqual([]);
    for (const file of holders) writeFileSync(file, readFileSync(file, "utf8").split(text).join(replacement));
  }
  return folder;
}

// One program holds every variant, so that the frameworks' types are parsed once.
beforeAll(async () => {
  state.app = await packedInstall();
  const broken = BREAKS.map((edit, index) => lay(`break-${index}`, [edit]));
  const folders = [lay("released", []), lay("today"), lay("added", ADDITIONS), ...broken];
  const { config } = ts.readConfigFile(join(ROOT, "tsconfig.base.json"), ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, ROOT);
  const roots = folders.flatMap((folder) => PROGRAMS.map((file) => join(folder, file)));
  state.program = ts.createProgram(roots, options);
}, 600_000);
afterAll(() => state.app?.[Symbol.asyncDispose]());

const source = (folder, file = "whole-api.ts") => state.program.getSourceFile(join(state.app.folder, folder, file));
const breaksIn = (folder) => typeBreaks(state.program.getTypeChecker(), source("released"), source(folder));

test.each(["released", "today"])(
  "a program and a driver written against 0.1.0 compile with the types of: %s",
  (folder) => {
    const errors = PROGRAMS.flatMap((file) => state.program.getSemanticDiagnostics(source(folder, file)));
    expect(errors.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"))).toEqual([]);
  },
);

test("today's types have lost and narrowed nothing of 0.1.0's", () => {
  expect(breaksIn("today")).toEqual([]);
});

test("additions are no break", () => {
  expect(breaksIn("added")).toEqual([]);
});

test.each([...BREAKS.entries()])("break %i is found: %j", (index, [, , found]) => {
  expect(breaksIn(`break-${index}`).join("\n")).toMatch(found);
});
