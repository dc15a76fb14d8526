import { contractGroups, contractLines } from "./contract.ts";
import type { Target } from "./target.ts";

export interface CaseReport {
  readonly id: string;
  readonly title: string;
  readonly state: "passed" | "failed" | "skipped";
  readonly durationMs: number;
  /** Why it was skipped, or what happened and the requests seen. */
  readonly detail?: string | undefined;
  readonly notes: readonly string[];
}

export interface ColumnReport {
  readonly column: string;
  readonly evidence: Target["evidence"];
  /** Set where the column runs a part of the suite. */
  readonly subset?: string | undefined;
  /** What the machine lacks, if the column could not run. */
  missing?: string;
  /** Failures outside any case: in starting the backend, or in cleaning up. */
  readonly errors: string[];
  readonly cases: CaseReport[];
  seconds: number;
}

export interface RunReport {
  readonly columns: readonly ColumnReport[];
  /** Failures that belong to no column. */
  readonly errors: string[];
}

export const countOf = (cases: readonly CaseReport[], state: CaseReport["state"]): number =>
  cases.filter((one) => one.state === state).length;

export function totalsOf(report: RunReport): Record<CaseReport["state"], number> & { ok: boolean; errors: string[] } {
  const cases = report.columns.flatMap((column) => column.cases);
  const [passed, failed, skipped] = [countOf(cases, "passed"), countOf(cases, "failed"), countOf(cases, "skipped")];
  const errors = [...report.errors, ...(cases.length === 0 ? ["No case ran."] : [])];
  const ok = failed === 0 && errors.length === 0 && report.columns.every((column) => column.errors.length === 0);
  return { ok, passed, failed, skipped, errors };
}

export function describeFailure(column: string, { id, title, detail = "" }: CaseReport): string {
  const lines = [`FAILED ${column} ${id} ${title}`, `Contract: ${contractLines.get(id)}`, `What happened: ${detail}`];
  return lines.join("\n").replaceAll("\n", "\n  ");
}

function cell(cases: readonly CaseReport[]): string {
  const [passed, failed] = [countOf(cases, "passed"), countOf(cases, "failed")];
  if (failed > 0) return `${passed}/${passed + failed} FAIL`;
  return passed > 0 ? String(passed) : "-";
}

/** A Markdown table of the cases passed, by provider and contract group. */
export function matrix(columns: readonly ColumnReport[]): string {
  const inGroup = (cases: readonly CaseReport[], group: string): CaseReport[] =>
    cases.filter(({ id }) => id.startsWith(group));
  const groups = [...contractGroups.keys()].filter((group) => columns.some(({ cases }) => inGroup(cases, group)[0]));
  const head = ["Provider", "Backend", ...groups, "Passed", "Skipped", "Seconds"];
  const rows = columns.map(({ column, evidence, cases, seconds }) => [
    column,
    evidence,
    ...groups.map((group) => cell(inGroup(cases, group))),
    cell(cases),
    String(countOf(cases, "skipped")),
    seconds.toFixed(0),
  ]);
  const widths = head.map((_, index) => Math.max(...[head, ...rows].map((row) => row[index]?.length ?? 0)));
  const format = (row: string[]): string => `| ${row.map((text, i) => text.padEnd(widths[i] ?? 0)).join(" | ")} |`;
  const table = [head, widths.map((width) => "-".repeat(width)), ...rows].map(format);
  return [...table, "", ...groups.map((group) => `${group}: ${contractGroups.get(group)}`)].join("\n");
}

/** A line for each reason. */
export function skipsOf(cases: readonly CaseReport[]): string[] {
  const skips = new Map<string | undefined, string[]>();
  for (const { state, detail, id } of cases) {
    if (state === "skipped") skips.set(detail, [...(skips.get(detail) ?? []), id]);
  }
  return [...skips].map(
    ([why = "not reached", ids]) => `skipped ${ids.length}, ${why}: ${[...new Set(ids)].join(" ")}`,
  );
}

/** Everything that a column did not show, and why. */
export function caveats({ column, subset, missing, cases, errors }: ColumnReport): string[] {
  return [
    ...(missing ? [`not run: it ${missing}`] : []),
    ...(subset ? [`runs ${subset}`] : []),
    ...skipsOf(cases),
    ...new Set(cases.flatMap(({ id, notes }) => notes.map((note) => `${id}: ${note}`))),
    ...errors.map((error) => `FAILED outside a case: ${error}`),
  ].map((line) => `${column}: ${line}`);
}
