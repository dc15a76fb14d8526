import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { conformance } from "sandport/conformance";
import { afterAll } from "vitest";
import { bubblewrap } from "./bubblewrap.ts";

const home = mkdtempSync(join(tmpdir(), "bubblewrap-"));
afterAll(() => rmSync(home, { recursive: true }));

conformance(bubblewrap, {
  options: { home },
  module: new URL("./bubblewrap.ts", import.meta.url),
  env: { NODE_OPTIONS: "--import tsx" },
});
