// Type-checks all the source as one program (see tsconfig.json), and with it every `ts` block in the Markdown files.
// Each block is a module of its own, and an error in one is reported at its line of the page.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { ROOT } from "./repository.ts";

const BLOCK = /^( *)```(?:ts|typescript)\b.*\n([\s\S]*?)^\1```/gm;

function pagesIn(folder: string, recursive: boolean): string[] {
  const names = readdirSync(join(ROOT, folder), { recursive, encoding: "utf8" });
  return names.filter((name) => name.endsWith(".md")).map((name) => join(ROOT, folder, name));
}

function blocksOf(page: string): [path: string, code: string][] {
  const text = readFileSync(page, "utf8");
  return [...text.matchAll(BLOCK)].map(({ index, 2: code }) => {
    const fenceLine = text.slice(0, index).split("\n").length;
    return [`${page}.${fenceLine}.mts`, "\n".repeat(fenceLine) + code];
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
