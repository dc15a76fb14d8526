// Writes docs/api.md from the published types and their doc comments. With --check, it fails if that page is stale.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import manifest from "../package.json" with { type: "json" };
import { ROOT } from "./repository.ts";

const PAGE = join(ROOT, "docs/api.md");
const INTRODUCTION = `# API reference

Generated from the types by \`npm run docs:api\`. Most optional inputs also take \`undefined\`. In the examples, \`provider\`,
\`box\` and \`job\` are a provider, a sandbox and a job.`;

const entries = Object.keys(manifest.exports)
  .filter((path) => path !== "./package.json")
  .map((path) => ({
    name: path.replace(".", "sandport"),
    file: join(ROOT, "entries", `${path.slice(2) || "index"}.ts`),
  }));
const { config } = ts.readConfigFile(join(ROOT, "tsconfig.json"), ts.sys.readFile);
const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, ROOT);
const program = ts.createProgram(
  entries.map(({ file }) => file),
  options,
);
const checker = program.getTypeChecker();

function resolved(symbol: ts.Symbol): ts.Symbol {
  return symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
}

function exportsOf(file: string): ts.Symbol[] {
  const source = program.getSourceFile(file);
  const module = source && checker.getSymbolAtLocation(source);
  if (!module) throw new Error(`${file} is no module.`);
  const isValue = ({ flags }: ts.Symbol): number => Number((flags & ts.SymbolFlags.Value) > 0);
  const symbols = checker.getExportsOfModule(module).map(resolved);
  return symbols.sort((a, b) => isValue(b) - isValue(a) || a.name.localeCompare(b.name, "en"));
}

/** Without private members, and without the implementation behind a list of overloads. */
function visible<T extends ts.Declaration>(nodes: readonly T[]): T[] {
  return nodes.filter((node) => {
    const isPrivate = ts.getNameOfDeclaration(node)?.getText().startsWith("#");
    return !isPrivate && !(ts.isFunctionLike(node) && checker.isImplementationOfOverload(node));
  });
}

function bodyOf(node: ts.Node): ts.Node | undefined {
  return ts.isFunctionLike(node) && "body" in node ? node.body : undefined;
}

const hasMembers = (node: ts.Node): node is ts.InterfaceDeclaration | ts.ClassDeclaration =>
  ts.isInterfaceDeclaration(node) || ts.isClassDeclaration(node);

function signatureOf(node: ts.Node): string {
  const end = hasMembers(node) ? node.members.pos - 1 : (bodyOf(node)?.getStart() ?? node.end);
  const text = node.getSourceFile().text.slice(node.getStart(), end);
  return text.replace(/^(export |declare |async |override )+/, "").replace(/;?\s*$/, "");
}

function commentOf(node: ts.Node): { text: string; examples: string[] } {
  const doc = ts.getJSDocCommentsAndTags(node).findLast(ts.isJSDoc);
  const examples = (doc?.tags ?? []).filter(({ tagName }) => tagName.text === "example");
  // An example for a driver calls a backend that only its reader has.
  const language = node.getSourceFile().fileName.includes("/src/driver/") ? "ts unchecked" : "ts";
  return {
    text: ts.getTextOfJSDocComment(doc?.comment) ?? "",
    examples: examples.map(({ comment }) => `\`\`\`${language}\n${ts.getTextOfJSDocComment(comment)}\n\`\`\``),
  };
}

function describeMember(member: ts.Node): string {
  const { text, examples } = commentOf(member);
  const signature = signatureOf(member)
    .replaceAll(/\/\*\*.*?\*\/|^readonly /gs, "")
    .replaceAll(/\s+/g, " ")
    .replaceAll(/(?<=\() |,? (?=\))/g, "")
    .replace(/^(\w+\?: .*) \| undefined$/, "$1");
  const item = [`- \`${signature}\`${text && `: ${text}`}`, ...examples].join("\n\n");
  return item.replaceAll(/\n(?=.)/g, "\n  ");
}

function describe(node: ts.Declaration): string[] {
  const { text, examples } = commentOf(node);
  const members = hasMembers(node) ? visible<ts.Declaration>(node.members).map(describeMember).join("\n") : "";
  const signature = signatureOf(node);
  const saysMore = !/^interface \w+$/.test(signature);
  return [saysMore ? `\`\`\`ts unchecked\n${signature}\n\`\`\`` : "", text, ...examples, members].filter(Boolean);
}

/** Our own named types that a declaration's signature refers to. */
function typesUsedBy(node: ts.Node): ts.Symbol[] {
  const symbol = ts.isIdentifier(node) ? checker.getSymbolAtLocation(node) : undefined;
  const target = symbol && resolved(symbol);
  const isType = target && target.flags & (ts.SymbolFlags.Interface | ts.SymbolFlags.TypeAlias);
  const isOurs = !target?.declarations?.[0]?.getSourceFile().fileName.includes("/node_modules/");
  const found = isType && isOurs ? [target] : [];
  ts.forEachChild(node, (child) => void (child !== bodyOf(node) && found.push(...typesUsedBy(child))));
  return found;
}

const exported = new Set(entries.flatMap(({ file }) => exportsOf(file)));
const described = new Set<ts.Symbol>();

/** An export, and after it the types that it is made of and that have no export of their own. */
function section(symbol: ts.Symbol): string[] {
  if (described.has(symbol)) return [];
  described.add(symbol);
  const declarations = visible(symbol.declarations ?? []);
  const parts = declarations.flatMap(typesUsedBy).filter((used) => !exported.has(used));
  const heading = exported.has(symbol) ? `### ${symbol.name}` : `#### ${symbol.name} (not exported)`;
  return [heading, ...declarations.flatMap(describe), ...parts.flatMap(section)];
}

function chapter({ name, file }: { name: string; file: string }): string[] {
  const symbols = exportsOf(file);
  const links = symbols.map((symbol) => `[${symbol.name}](#${symbol.name.toLowerCase()})`);
  return [`## \`${name}\``, links.join(", "), ...symbols.flatMap(section)];
}

const page = `${[INTRODUCTION, ...entries.flatMap(chapter)].join("\n\n")}\n`;
if (!process.argv.includes("--check")) writeFileSync(PAGE, page);
else if (readFileSync(PAGE, "utf8") !== page) {
  console.error("docs/api.md no longer matches the types. Run: npm run docs:api");
  process.exitCode = 1;
}
