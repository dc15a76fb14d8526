// A stored format: an empty file for each extension, named for its deadline in milliseconds since 1970.
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The folder must exist, so that nothing is written for a sandbox that has just been removed. */
export function addDeadline(folder: string, deadline: number): void {
  writeFileSync(join(folder, String(deadline)), "");
  // The one before stays, so that a reader who meets this change still finds a deadline that has not passed.
  for (const older of deadlinesIn(folder).slice(2)) rmSync(join(folder, String(older)), { force: true });
}

export function latestDeadline(folder: string, first: number): number {
  return Math.max(first, ...deadlinesIn(folder));
}

/** Latest first. */
function deadlinesIn(folder: string): number[] {
  try {
    const names = readdirSync(folder).filter((name) => /^\d{1,15}$/.test(name));
    return names.map(Number).sort((a, b) => b - a);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
    throw error;
  }
}
