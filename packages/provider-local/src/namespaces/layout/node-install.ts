import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { type Bind, type Layout, PROGRAMS } from "./layout.ts";
import { isSystemPath } from "./system.ts";

const PREFIX = "/opt/node";
const COMPANIONS = { npm: "npm/bin/npm-cli.js", npx: "npm/bin/npx-cli.js", corepack: "corepack/dist/corepack.js" };

/**
 * The caller's Node and npm, first on PATH. Outside the system folders they are shown piece by piece, because the
 * folder that they were installed into may be the user's home.
 */
export function nodeLayout(execPath: string = process.execPath): Layout {
  const node = realpathSync.native(execPath);
  const hostPrefix = dirname(dirname(node));
  const shown = isSystemPath(node);
  const inside = (hostPath: string): string => (shown ? hostPath : join(PREFIX, relative(hostPrefix, hostPath)));

  const links: Record<string, string> = { [`${PROGRAMS}/node`]: inside(node) };
  for (const [name, script] of Object.entries(COMPANIONS)) {
    const hostPath = join(hostPrefix, "lib/node_modules", script);
    if (existsSync(hostPath)) links[`${PROGRAMS}/${name}`] = inside(hostPath);
  }
  const binds = (shown ? [] : [node, ...piecesOf(hostPrefix)]).map(
    (piece): Bind => ({ hostPath: realpathSync.native(piece), path: inside(piece), readOnly: true }),
  );
  return { binds, links, files: {} };
}

function piecesOf(prefix: string): string[] {
  const lib = join(prefix, "lib");
  // Some builds, such as conda's, load shared libraries from beside the program.
  const linksToLib = existsSync(lib) && readdirSync(lib).some((name) => name.startsWith("libnode.so"));
  const pieces = linksToLib ? ["lib"] : ["lib/node_modules/npm", "lib/node_modules/corepack"];
  return [...pieces, "include/node"].map((piece) => join(prefix, piece)).filter((path) => existsSync(path));
}
