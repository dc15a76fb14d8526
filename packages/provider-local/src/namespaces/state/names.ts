import { existsSync, mkdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errnoOf } from "./pipes.ts";
import type { StateFolder } from "./state-folder.ts";

// A name is a folder that holds one file, named after its sandbox. A folder can be renamed onto another only while that
// one is empty, so one claim wins; and a release removes only its own file, so it cannot undo a newer claim.

export function claimName(state: StateFolder, nameKey: string, id: string): boolean {
  const claim = state.path("sandboxes", id, "claim");
  mkdirSync(claim, { recursive: true });
  writeFileSync(join(claim, id), "");
  mkdirSync(state.path("names"), { recursive: true });
  try {
    renameSync(claim, state.path("names", nameKey));
    return true;
  } catch (error) {
    if (errnoOf(error) === "ENOTEMPTY" || errnoOf(error) === "EEXIST") return false;
    throw error;
  }
}

export function holdsName(state: StateFolder, nameKey: string, id: string): boolean {
  return existsSync(state.path("names", nameKey, id));
}

export function releaseName(state: StateFolder, nameKey: string, id: string): void {
  rmSync(state.path("names", nameKey, id), { force: true });
  try {
    rmdirSync(state.path("names", nameKey));
  } catch {
    // Another sandbox has the name by now, or the folder is gone.
  }
}
