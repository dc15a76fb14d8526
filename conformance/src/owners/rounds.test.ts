import { TestEngine } from "@sandport/provider-local/test-engine";
import { it } from "vitest";
import { toArray } from "../suite/checks.ts";
import { killOwners } from "./rounds.ts";

it.concurrent.for(["namespaces", "docker"] as const)(
  "an owner killed during create, during a command or when idle leaves nothing on %s",
  { timeout: 300_000 },
  async (runtime, { expect, skip }) => {
    const missing = process.platform !== "linux" ? "Linux" : runtime === "docker" && (await new TestEngine().missing());
    if (missing && process.env.CI !== "true") skip(`needs ${missing}`);
    expect(await toArray(killOwners(runtime, 3))).toMatchObject([
      { moment: "create", leftovers: [] },
      { moment: "command", leftovers: [] },
      { moment: "idle", leftovers: [] },
    ]);
  },
);
