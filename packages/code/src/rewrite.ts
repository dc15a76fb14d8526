// Makes up for what V8's REPL mode lacks: modules, and a way to stop code that is waiting. Every line keeps its number.
import type { AnyNode, ImportDeclaration, Options } from "acorn";

interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

const SYNTAX: Options = { ecmaVersion: "latest", allowAwaitOutsideFunction: true, allowImportExportEverywhere: true };

// javascript/runtime.ts has these. Each has a stand-in, since a function's text may be sent to a browser or a worker.
// LOAD may begin a line, where a bracket would continue the line before.
const LOAD = "Object(globalThis.__sandport?.load ?? ((name, options) => import(name, options)))";
const WAIT = "(globalThis.__sandport?.wait ?? ((value) => value))";
const EACH = "(globalThis.__sandport?.each ?? ((items) => items))";

export async function rewriteJavaScript(code: string): Promise<string> {
  const { parse } = await import("acorn");
  // Braces alone are meant as an object, as in a browser's console.
  const readings = /^\s*\{/.test(code) && code.trimEnd().endsWith("}") ? [`(${code})`, code] : [code];
  for (const source of readings) {
    try {
      return edited(source, [...editsWithin(parse(source, SYNTAX), source)]);
    } catch {
      // If no reading parses, the interpreter says why, in its own words.
    }
  }
  return code;
}

function edited(source: string, edits: Edit[]): string {
  let from = 0;
  let result = "";
  for (const { start, end, text } of edits.sort((a, b) => a.start - b.start)) {
    result += source.slice(from, start) + text;
    from = end;
  }
  return result + source.slice(from);
}

function* editsWithin(node: AnyNode, source: string): Generator<Edit> {
  const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });
  const { start, end } = node;
  if (node.type === "ImportDeclaration") yield { start, end, text: importAsDeclaration(node, source) };
  if (node.type === "ImportExpression") yield { start, end: start + "import".length, text: LOAD };
  if (node.type === "AwaitExpression") yield* [insert(start + "await".length, ` ${WAIT}(`), insert(end, ")")];
  if (node.type === "ForOfStatement" && node.await) {
    yield* [insert(node.right.start, ` ${EACH}((`), insert(node.right.end, "))")];
  }
  for (const child of Object.values(node).flat()) {
    if (typeof child?.type === "string") yield* editsWithin(child, source);
  }
}

function importAsDeclaration(node: ImportDeclaration, source: string): string {
  const textOf = ({ start, end }: AnyNode): string => source.slice(start, end);
  const loaded = `await ${LOAD}(${textOf(node.source)}, { with: { ${node.attributes.map(textOf).join(", ")} } })`;
  const bindings = node.specifiers.map((specifier) => {
    const { name } = specifier.local;
    if (specifier.type === "ImportNamespaceSpecifier") return `${name} = ${loaded}`;
    return `{ ${specifier.type === "ImportSpecifier" ? textOf(specifier.imported) : "default"}: ${name} } = ${loaded}`;
  });
  const lineBreaks = "\n".repeat(textOf(node).split("\n").length - 1);
  return `const ${bindings.join(", ") || `{} = ${loaded}`};${lineBreaks}`;
}
