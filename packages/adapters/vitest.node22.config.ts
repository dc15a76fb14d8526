import { defineConfig } from "vitest/config";

// The suites of frameworks that need Node 22. test/node22.test.ts runs them under one.
export default defineConfig({
  test: {
    root: import.meta.dirname,
    include: ["src/**/*.node22.ts"],
    env: { MASTRA_TELEMETRY_DISABLED: "1", OPENAI_AGENTS_DISABLE_TRACING: "1" },
    isolate: false,
    maxWorkers: 1,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
