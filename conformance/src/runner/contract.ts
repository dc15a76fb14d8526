import { readFileSync } from "node:fs";

const text = readFileSync(new URL("../../../docs/contract.md", import.meta.url), "utf8");

const pairs = (pattern: RegExp): ReadonlyMap<string, string> =>
  new Map([...text.matchAll(pattern)].map(([, key = "", value = ""]) => [key, value]));

/** Each line's words, by its id. */
export const contractLines = pairs(/^- \*\*([A-Z]\d+)\*\* (.+)$/gm);
/** Each group's heading, by its letter. */
export const contractGroups = pairs(/^## ([A-Z])\. (.+)$/gm);
