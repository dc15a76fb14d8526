import { accessSync, constants } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { SYSTEM_PATH } from "../layout/system.ts";

/** System folders come first: the caller's PATH may begin with a project's node_modules, which a sandbox can write. */
function searchPath(): string[] {
  return [...SYSTEM_PATH.split(":"), ...(process.env.PATH ?? "").split(delimiter).filter((path) => isAbsolute(path))];
}

/** All that our helper processes get of the caller's environment. */
export function helperEnv(): Record<string, string> {
  return { PATH: searchPath().join(delimiter) };
}

export function findProgram(name: string): string | undefined {
  return searchPath()
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
