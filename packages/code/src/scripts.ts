// The shell text of a context's jobs. All that varies is in the script, which no process list shows.
import { createHash } from "node:crypto";
import type { Sandbox } from "@sandport/core";
import cell from "./generated/cell.ts";
import close from "./generated/close.ts";
import open from "./generated/open.ts";
import { LANGUAGES, type Language } from "./languages.ts";

/** Names a context's folder. With the generation in it, a restored snapshot has none of its source's contexts. */
export function contextId(sandbox: Sandbox, name: string): string {
  return createHash("sha256")
    .update(JSON.stringify([sandbox.generation, name]))
    .digest("hex")
    .slice(0, 24);
}

/** The caller's environment passes through these scripts, so their own names have a prefix. */
function withVariables(variables: Record<string, string>, script: string): string {
  const lines = Object.entries(variables).map(([name, value]) => `sp_${name}='${value.replaceAll("'", "'\\''")}'\n`);
  return lines.join("") + script;
}

export function openScript(context: string, language: Language): string {
  const { program, flag, bootstrap } = LANGUAGES[language];
  return withVariables({ context, language, program, flag, bootstrap }, open);
}

export function cellScript(context: string, code: string, timeoutMs: number): string {
  // bash takes quadratic time over a word with many quotes in it.
  const request = JSON.stringify({ code, timeoutMs }).replaceAll("'", "\\u0027");
  return withVariables({ context, request }, cell);
}

export function closeScript(context: string): string {
  return withVariables({ context }, close);
}
