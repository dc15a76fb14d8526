import type { Reporter, TestModule } from "vitest/node";

/** Says why tests were skipped, which vitest's own summary only counts. */
export const skipReporter: Reporter = {
  onTestRunEnd(modules: readonly TestModule[]): void {
    const byReason = new Map<string, string[]>();
    for (const module of modules) {
      for (const test of module.children.allTests("skipped")) {
        const result = test.result();
        const reason = (result.state === "skipped" && result.note) || `in ${module.relativeModuleId}`;
        byReason.set(reason, [...(byReason.get(reason) ?? []), test.fullName]);
      }
    }
    for (const [reason, [name, ...others]] of byReason) {
      console.log(`Skipped (${reason}): ${name}${others.length > 0 ? `, and ${others.length} more` : ""}`);
    }
  },
};
