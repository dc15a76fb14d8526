import type { Rolldown } from "tsdown";

/** The oldest version of each peer that an entry is known to work with. */
export const OLDEST_PEERS: Record<string, Record<string, string>> = {
  "adapters/deepagents": { deepagents: "1.16.2", "@langchain/langgraph": "1.4.10" },
  "adapters/mastra": { "@mastra/core": "1.85.0" },
  "adapters/openai-agents": { "@openai/agents-core": "0.19.0" },
  conformance: { vitest: "3.2.0" },
  testing: { msw: "2.0.0" },
};

const PEERS = Object.values(OLDEST_PEERS).flatMap(Object.keys);
const NAMED_IMPORT = new RegExp(`^import \\{ (.+) \\} from ("(?:${PEERS.join("|")})(?:/.+)?");$`, "gm");

/**
 * Gives each of those entries a `.checked` twin, which package.json points Node at. Bundlers take the plain one, by the
 * "module" condition. Neither may have a top-level await, or an app that imports it could not be loaded by `require`.
 */
export function peerChecks(): Rolldown.Plugin {
  return {
    name: "peer-checks",
    renderChunk: (code, { fileName }) => (fileName.endsWith(".js") ? withoutNamedImports(code) : null),
    generateBundle(_, bundle) {
      for (const [entry, oldest] of Object.entries(OLDEST_PEERS)) {
        if (!bundle[`${entry}.js`]) throw new Error(`There is no entry ${entry}.`);
        const dist = entry.includes("/") ? ".." : ".";
        const check = `checkPeers("sandport/${entry}", ${JSON.stringify(oldest)}`;
        const files = {
          // A module of its own, so that it runs before the peer does.
          "check.js": [
            'import { createRequire } from "node:module";',
            `import { checkPeers } from "${dist}/check-peers.js";`,
            `${check}, createRequire(import.meta.url).resolve.paths("sandport"));`,
          ],
          "checked.js": [`import "${dist}/${entry}.check.js";`, `export * from "${dist}/${entry}.js";`],
          "checked.cjs": [
            `require("${dist}/check-peers.cjs").${check}, module.paths ?? []);`,
            `module.exports = require("${dist}/${entry}.cjs");`,
          ],
        };
        for (const [ending, lines] of Object.entries(files)) {
          this.emitFile({ type: "asset", fileName: `${entry}.${ending}`, source: `${lines.join("\n")}\n` });
        }
      }
    },
  };
}

/** An import of a name that an old peer lacks fails before any code runs, the check included. A namespace's does not. */
function withoutNamedImports(code: string): string {
  let count = 0;
  return code.replace(NAMED_IMPORT, (_, names: string, path: string) => {
    const peer = `$peer${count++}`;
    const constants = names.split(", ").map((specifier) => {
      const [name, local = name] = specifier.split(" as ");
      return `${local} = ${peer}.${name}`;
    });
    return `import * as ${peer} from ${path};\nconst ${constants.join(", ")};`;
  });
}
