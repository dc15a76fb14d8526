import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SandboxError } from "@sandport/core";
import * as z from "zod/mini";

const manifest = z.object({ version: z.string() });

/**
 * Refuses to load `entry` beside a peer that is too old for it. package.json names no version of a peer, since npm
 * would otherwise refuse to install in an app that has an older one for its own use. One that is not in any of the
 * `folders` is left to the import, whose error names it.
 */
export function checkPeers(entry: string, oldest: Record<string, string>, folders: readonly string[]): void {
  for (const [name, needed] of Object.entries(oldest)) {
    const path = folders.map((folder) => join(folder, name, "package.json")).find((file) => existsSync(file));
    const version = path && manifest.safeParse(JSON.parse(readFileSync(path, "utf8"))).data?.version;
    if (!version || version.localeCompare(needed, "en", { numeric: true }) >= 0) continue;
    const problem = `${entry} needs ${name} ${needed} or later, and this app has ${version}.`;
    throw new SandboxError("UNSUPPORTED", `${problem} Upgrade it: npm install ${name}@^${needed}`, { effect: "none" });
  }
}
