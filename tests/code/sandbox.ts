import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openContext } from "sandport/code";
import { local } from "sandport/local";
import { afterAll, beforeAll, onTestFinished } from "vitest";

/** A namespaces sandbox runs the system's Python, whatever is first on this process's PATH. */
export function missingFromPython(...modules: string[]): string | undefined {
  const has = (module) =>
    spawnSync("/usr/bin/python3", ["-c", `import importlib.util as u; assert u.find_spec("${module}")`]).status === 0;
  if (!has("ast")) return "python3";
  const missing = modules.find((module) => !has(module));
  return missing && `python3-${missing}`;
}

/** One sandbox for a suite. `open` gives a test a context of its own, and a way to get a cell's value as text. */
export function sandboxFor(language) {
  const shared = {
    box: undefined,
    async open(options = {}) {
      const context = await openContext(shared.box, { language, name: randomUUID(), ...options });
      onTestFinished(() => context.close());
      const text = async (code) => {
        const { value, error } = await context.run(code);
        return error ? error.traceback || error.message : value?.["text/plain"];
      };
      return { ...context, text };
    },
  };
  let home: string;
  beforeAll(async () => {
    home = mkdtempSync(join(tmpdir(), "sandport-"));
    shared.box = await local({ home, runtime: "namespaces" }).create();
  });
  afterAll(async () => {
    await shared.box?.terminate();
    rmSync(home, { recursive: true, force: true });
  });
  return shared;
}
