import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { filesUnder, ROOT } from "../repository.ts";

const SOURCES = ["entries", "packages", "conformance/src", "scripts"];
const SETTINGS = ["package.json", "tsdown.config.ts", "tsconfig.build.json", "tsconfig.base.json"];

/** Changes whenever a build might. */
export function fingerprint(): string {
  const hash = createHash("sha256");
  const files = [...SETTINGS, ...SOURCES.flatMap(filesUnder)].filter((path) => !/\.test(-d)?\.ts$/.test(path));
  // What is installed is what gets bundled, whatever the lock file says.
  const bundled = ["zod", "p-retry", "undici", "tsdown"].map((name) => `node_modules/${name}/package.json`);
  for (const path of [...files, ...bundled]) hash.update(`${path}\0`).update(readFileSync(join(ROOT, path)));
  return hash.digest("hex").slice(0, 16);
}
