import { spawnSync } from "node:child_process";
import { describe } from "vitest";

/** A suite that is skipped, with the reason, on a machine that lacks something. In CI it fails instead. */
export function describeUnless(missing: string | undefined, title: string, body: () => void): void {
  if (!missing) describe(title, body);
  else if (process.env.CI !== "true") describe.skip(`${title} (needs ${missing})`, body);
  else {
    describe(title, () => {
      throw new Error(`${title} cannot run without ${missing}.`);
    });
  }
}

/** The first of these programs that is not on PATH. */
export function missingProgram(...names: string[]): string | undefined {
  return names.find((name) => spawnSync("sh", ["-c", 'command -v "$0"', name]).status !== 0);
}
