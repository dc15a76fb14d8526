import { defineConfig } from "vitest/config";
import { skipReporter } from "./scripts/skip-reporter.ts";
import { SlowestFirst } from "./scripts/test-order.ts";

export default defineConfig({
  // Examples import "sandport". As in tsconfig.json, that means the sources.
  resolve: { alias: [{ find: /^sandport(?:\/(.*))?$/, replacement: "/entries/$1" }] },
  test: {
    typecheck: { enabled: true, include: ["packages/**/*.test-d.ts"], tsconfig: "tsconfig.test-d.json" },
    include: ["{packages,conformance,examples,scripts,tests}/**/*.test.ts"],
    reporters: ["default", skipReporter],
    globalSetup: ["scripts/test-setup.ts"],
    // Cloud libraries must never look for a metadata server.
    env: { AWS_EC2_METADATA_DISABLED: "true", METADATA_SERVER_DETECTION: "none" },
    // Many tests mostly wait, so even two cores have room for three files.
    maxWorkers: 3,
    sequence: { sequencer: SlowestFirst },
    maxConcurrency: 8,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
