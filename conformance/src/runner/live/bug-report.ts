// What a live run ends with. The backend's words in it have been through `redact`, and it names no image or account.
import { spawnSync } from "node:child_process";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { ROOT } from "../bundle.ts";
import type { Options } from "../options.ts";
import { type CaseReport, type ColumnReport, countOf, type RunReport, skipsOf } from "../report.ts";

const FAILURES_IN_FULL = 8;
const LINE_LENGTH = 300;

let release: string | undefined;

function describeRelease(): string {
  const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const { version } = z.object({ version: z.string() }).parse(manifest);
  const commit = spawnSync("git", ["rev-parse", "--short", "HEAD"], { cwd: ROOT, encoding: "utf8" }).stdout?.trim();
  return `sandport ${version}${commit ? ` (${commit})` : ""}, Node ${process.version}, ${process.platform} ${process.arch}`;
}

function describeSettings({ only, first, image, budgets = {}, concurrency, patience, rate }: Options): string {
  return [
    only && `only ${only.join(" ")}`,
    first && "first case of each line",
    image && "an image of my own",
    ...Object.entries({ concurrency, patience, rate, ...budgets }).map(([name, value]) => `${name} ${value}`),
  ]
    .filter(Boolean)
    .join(", ");
}

/** The first line, the requests seen and the place in the case. A diff may be long, and hold the sandbox's output. */
function gist(failure: string): string[] {
  const [first = "", ...rest] = failure.split("\n");
  const lines = [first, ...rest.filter((line) => /^(Requests:|At) /.test(line))];
  return lines.map((line) => `    ${line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH)}...` : line}`);
}

function describeColumn({ column, evidence, missing, cases, errors }: ColumnReport): string[] {
  const counts = (["passed", "failed", "skipped"] as const).map((state) => `${countOf(cases, state)} ${state}`);
  const failures = cases.filter(({ state }) => state === "failed");
  const inFull = ({ id, title, detail = "" }: CaseReport): string[] => [`  FAILED ${id} ${title}`, ...gist(detail)];
  const others = failures.slice(FAILURES_IN_FULL).map(({ id }) => id);
  return [
    `${column} (${evidence}): ${missing ?? counts.join(", ")}`,
    ...errors.flatMap((error) => ["  FAILED outside a case", ...gist(error)]),
    ...failures.slice(0, FAILURES_IN_FULL).flatMap(inFull),
    ...(others.length > 0 ? [`  FAILED too: ${others.join(" ")}`] : []),
    ...skipsOf(cases).map((line) => `  ${line}`),
  ];
}

export function bugReport({ columns, errors }: RunReport, options: Options): string {
  release ??= describeRelease();
  return [
    release,
    `Settings: ${describeSettings(options)}`,
    ...columns.flatMap(describeColumn),
    ...errors.flatMap((error) => ["FAILED outside a column", ...gist(error)]),
  ].join("\n");
}

/** Whole at any moment, since Ctrl-C kills the process that writes it. */
export function saveBugReport(file: string, report: RunReport, options: Options): void {
  writeFileSync(`${file}.new`, bugReport(report, options));
  renameSync(`${file}.new`, file);
}
