import * as z from "zod/mini";
import * as schemas from "../api/schemas.ts";

/** Gives a bare name, or a path that starts with "./". */
function normalize(pattern: string): string {
  // Two spellings that are common elsewhere mean nothing new.
  const plain = pattern
    .replace(/\/+$/, "")
    .replace(/^\*\*\/(?=[^/]+$)/, "")
    .replace(/(?<=\/)\*\*$/, "*");
  const names = plain.split("/").filter((name) => name !== "" && name !== ".");
  return plain.includes("/") ? [".", ...names].join("/") : plain;
}

export const exclusions = z.array(
  z.pipe(
    z.pipe(
      schemas.path.check(z.refine((pattern) => !pattern.startsWith("/"), "must be relative to the folder")),
      z.transform(normalize),
    ),
    z.string().check(
      z.refine((pattern) => pattern !== "." && !pattern.split("/").includes(".."), "must name something in the folder"),
      z.refine((pattern) => !pattern.includes("**"), 'must not have "**" there. A bare name matches at any depth'),
    ),
  ),
  "must be an array of names or relative paths",
);

/** Tells whether a relative path is itself excluded. Its parents are the caller's to ask about. */
export function excludedBy(patterns: readonly string[] = []): (path: string) => boolean {
  if (patterns.length === 0) return () => false;
  const sources = patterns.map((pattern) => {
    const source = pattern
      .replace(/^\.\//, "")
      .replace(/[$()+.[\\\]^{|}]/g, "\\$&")
      .replaceAll("?", "[^/]")
      .replaceAll("*", "[^/]*");
    return `${pattern.startsWith("./") ? "^" : "(?:^|/)"}${source}$`;
  });
  const expression = new RegExp(sources.join("|"), "u");
  return (path) => expression.test(path);
}

/** "a/b/c" has the parents "a" and "a/b". */
export function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
