import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Rolldown } from "tsdown";

const modules = fileURLToPath(new URL("../../node_modules", import.meta.url));

function noticeOf(library: string): string {
  const file = readdirSync(join(modules, library)).find((name) => /^licen[cs]e/i.test(name));
  if (!file) throw new Error(`${library} has no licence file, so it cannot be bundled.`);
  return `## ${library}\n\n${readFileSync(join(modules, library, file), "utf8").trim()}\n`;
}

/** Ships the licences of the libraries whose code is copied into dist. */
export function notices(libraries: readonly string[]): Rolldown.Plugin {
  return {
    name: "notices",
    generateBundle() {
      const source = ["# Libraries bundled in sandport\n", ...libraries.map(noticeOf)].join("\n");
      this.emitFile({ type: "asset", fileName: "THIRD-PARTY-NOTICES.md", source });
    },
  };
}
