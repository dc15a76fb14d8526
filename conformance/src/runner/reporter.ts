import type { Reporter, TestCase, TestModule, TestSuite } from "vitest/node";
import { type CaseReport, type ColumnReport, countOf, describeFailure } from "./report.ts";

interface Failure {
  readonly message?: string | undefined;
  readonly diff?: string | undefined;
  readonly stack?: string | undefined;
}

function describeError({ message, diff, stack }: Failure): string {
  const place = stack?.match(/conformance\/src\/(?:cases|targets)\/[^\s)]+/)?.[0];
  return [message, diff?.slice(0, 2000), place && `At ${place}`].filter(Boolean).join("\n");
}

/** Fills in the columns' reports as vitest goes, and shows progress and failures on standard error. */
export class ColumnReporter implements Reporter {
  /** Failures that belong to no column. */
  readonly errors: string[] = [];
  readonly #columns: readonly ColumnReport[];
  readonly #startedAt = new Map<string, number>();

  constructor(columns: readonly ColumnReport[]) {
    this.#columns = columns;
  }

  onTestSuiteReady(suite: TestSuite): void {
    this.#startedAt.set(suite.name, performance.now());
    console.error(`${suite.name}: starting`);
  }

  onTestCaseResult(test: TestCase): void {
    const column = this.#columnOf(test.parent);
    const result = test.result();
    if (!column || result.state === "pending") return;
    const [, id, title] = test.name.match(/^([A-Z]\d+) (.*)$/s) ?? [];
    if (!id || !title) {
      column.missing = test.name;
      column.errors.push(...(result.errors ?? []).map(describeError));
      return;
    }
    const report: CaseReport = {
      id,
      title,
      state: result.state,
      durationMs: Math.round(test.diagnostic()?.duration ?? 0),
      detail: result.state === "skipped" ? result.note : result.errors?.map(describeError).join("\n"),
      notes: test.annotations().map(({ message }) => message),
    };
    column.cases.push(report);
    if (report.state === "failed") console.error(`${describeFailure(column.column, report)}\n`);
    const [done, all] = [column.cases.length, test.parent.children.size];
    if (done % 25 === 0 || done === all) {
      console.error(`${column.column}: ${done} of ${all} cases, ${countOf(column.cases, "failed")} failed`);
    }
  }

  onTestSuiteResult(suite: TestSuite): void {
    const column = this.#columnOf(suite);
    if (!column) return;
    column.seconds = Math.round(performance.now() - (this.#startedAt.get(suite.name) ?? 0)) / 1000;
    column.errors.push(...suite.errors().map(describeError));
  }

  onTestRunEnd(modules: readonly TestModule[], unhandled: readonly Failure[]): void {
    const failures = [...modules.flatMap((module) => module.errors()), ...unhandled];
    this.errors.push(...failures.map((failure) => failure.stack ?? describeError(failure)));
  }

  #columnOf(parent: TestSuite | TestModule): ColumnReport | undefined {
    return this.#columns.find(({ column }) => parent.type === "suite" && column === parent.name);
  }
}
