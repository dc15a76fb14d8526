import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { local } from "@sandport/provider-local";
import { afterAll } from "vitest";

/** A local provider that sees only this suite's sandboxes, and ends them after it. */
export function useLocalProvider() {
  const home = mkdtempSync(join(tmpdir(), "sandport-"));
  const provider = local({ runtime: "namespaces", home });
  afterAll(async () => {
    await Promise.all((await provider.list()).map(({ id }) => provider.terminate(id)));
    await provider.close();
    rmSync(home, { recursive: true, force: true });
  });
  return provider;
}
