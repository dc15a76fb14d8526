// Type-checks all the source as one program (see tsconfig.json), and with it every `ts` block in the Markdown files.
// Each block is a module of its own, and an error in one is reported at its line of the page.
// One that is no program, such as a signature, is fenced as `ts unchecked`.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { ROOT } from "./repository.ts";

const BLOCK = /^( *)```(?:ts|typescript)\b(?! unchecked).*\n([\s\S]*?)^\1```/gm;

/** The API reference's examples come from doc comments, which take these for granted. */
const REFERENCE = join(ROOT, "docs/api.md");
const GIVEN = `type Able = import("sandport").Capability;
  declare const provider: import("sandport").SandboxProvider<Able>, box: import("sandport").Sandbox<Able>;
  declare const job: import("sandport").Job;
  declare const other: typeof box, context: import("sandport/code").CodeContext;
  import { failover, SandboxError, supports } from "sandport";
  import { openContext } from "sandport/code";
  import { aws } from "sandport/aws";
  import { gcp } from "sandport/gcp";
  import { local } from "sandport/local";
  import { aiSdkSandbox } from "sandport/adapters/ai-sdk";
  import { deepAgentsBackend } from "sandport/adapters/deepagents";
  import { mastraWorkspace } from "sandport/adapters/mastra";
  import { openAiSandboxClient } from "sandport/adapters/openai-agents";`.replaceAll("\n", "");

function pagesIn(folder: string, recursive: boolean): string[] {
  const names = readdirSync(join(ROOT, folder), { recursive, encoding: "utf8" });
  return names.filter((name) => name.endsWith(".md")).map((name) => join(ROOT, folder, name));
}

function blocksOf(page: string): [path: string, code: string][] {
  const text = readFileSync(page, "utf8");
  return [...text.matchAll(BLOCK)].map(({ index, 2: code }) => {
    const fenceLine = text.slice(0, index).split("\n").length;
    const lines = "\n".repeat(fenceLine) + code;
    const isFragment = page === REFERENCE && !/^import /m.test(lines);
    return [`${page}.${fenceLine}.mts`, isFragment ? `${GIVEN} {${lines}}` : lines];
  });
}

const pages = [...pagesIn(".", false), ...pagesIn("docs", true), ...pagesIn("examples", true)];
const blocks = new Map(pages.flatMap(blocksOf));
const { config } = ts.readConfigFile(join(ROOT, "tsconfig.json"), ts.sys.readFile);
const { options, fileNames, errors } = ts.parseJsonConfigFileContent(config, ts.sys, ROOT);
const host = ts.createCompilerHost(options);
host.readFile = (path) => blocks.get(path) ?? ts.sys.readFile(path);

const program = ts.createProgram([...fileNames, ...blocks.keys()], options, host);
const problems = [...errors, ...ts.getPreEmitDiagnostics(program)];
process.stdout.write(ts.formatDiagnostics(problems, host).replaceAll(/\.md\.\d+\.mts/g, ".md"));
console.log(`${fileNames.length} files and ${blocks.size} blocks in ${pages.length} pages: ${problems.length} errors`);
process.exitCode = problems.length > 0 ? 1 : 0;
