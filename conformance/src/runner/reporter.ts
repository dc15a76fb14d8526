import type { Reporter, TestCase, TestModule, TestSuite } from "vitest/node";
import { type CaseReport, type ColumnReport, countOf, describeFailure, type RunReport } from "./report.ts";

interface Failure {
  readonly code?: unknown;
  readonly message?: string | undefined;
  readonly diff?: string | undefined;
  readonly stack?: string | undefined;
}

interface ReporterOptions {
  /** Applied to every failure's words before they are shown or kept. */
  clean(text: string): string;
  onChange(): void;
}

/** Fills in the columns' reports as vitest goes, and shows progress and failures on standard error. */
export class ColumnReporter implements Reporter {
  readonly #report: RunReport;
  readonly #options: ReporterOptions;
  readonly #startedAt = new Map<string, number>();

  constructor(report: RunReport, options: ReporterOptions) {
    this.#report = report;
    this.#options = options;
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
      column.errors.push(...(result.errors ?? []).map(this.#describe));
      return;
    }
    const report: CaseReport = {
      id,
      title,
      state: result.state,
      durationMs: Math.round(test.diagnostic()?.duration ?? 0),
      detail: result.state === "skipped" ? result.note : result.errors?.map(this.#describe).join("\n"),
      notes: test.annotations().map(({ message }) => message),
    };
    column.cases.push(report);
    this.#options.onChange();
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
    column.errors.push(...suite.errors().map(this.#describe));
    this.#options.onChange();
  }

  onTestRunEnd(modules: readonly TestModule[], unhandled: readonly Failure[]): void {
    const failures = [...modules.flatMap((module) => module.errors()), ...unhandled];
    this.#report.errors.push(
      ...failures.map((one) => (one.stack ? this.#options.clean(one.stack) : this.#describe(one))),
    );
    this.#options.onChange();
  }

  readonly #describe = ({ code, message = "", diff = "", stack }: Failure): string => {
    const { clean } = this.#options;
    const words = clean(typeof code === "string" ? `${code}: ${message}` : message);
    const place = stack?.match(/conformance\/src\/(?:cases|targets)\/[^\s)]+/)?.[0];
    return [words, clean(diff).slice(0, 2000), place && `At ${place}`].filter(Boolean).join("\n");
  };

  #columnOf(parent: TestSuite | TestModule): ColumnReport | undefined {
    return this.#report.columns.find(({ column }) => parent.type === "suite" && column === parent.name);
  }
}
