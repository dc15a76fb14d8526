import { contractGroups, contractLines } from "./contract.ts";
import { type Target, titleOf } from "./target.ts";

export class UsageError extends Error {}

/** A word is "all", a cloud ("gcp"), a provider ("gcp:shell") or one column. "local" is the default local runtime. */
export function chooseTargets(all: readonly Target[], words: readonly string[], variants: boolean): Target[] {
  const chosen = words.flatMap((word) => {
    const name = word === "local" ? "local:namespaces" : word;
    const matches = all.filter((target) => {
      if (titleOf(target) === name) return true;
      if (target.variant && target.only && !variants) return false;
      return name === "all" || target.name === name || target.name.startsWith(`${name}:`);
    });
    if (matches.length > 0) return matches;
    const known = new Set(["all", ...all.flatMap((one) => [one.name.replace(/:.*/, ""), one.name, titleOf(one)])]);
    throw new UsageError(`There is no provider "${word}". The known ones are:\n  ${[...known].join("\n  ")}`);
  });
  return all.filter((target) => chosen.includes(target));
}

export function chooseLines(words: readonly string[]): string[] {
  return words.map((word) => {
    const id = word.toUpperCase();
    if (contractLines.has(id) || contractGroups.has(id)) return id;
    const groups = [...contractGroups.keys()].join(", ");
    throw new UsageError(`The contract has no line "${word}". Give a line such as D3, or a group: ${groups}.`);
  });
}
