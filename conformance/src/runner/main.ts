import "../../../scripts/embed.ts";
import { createVitest } from "vitest/node";
import { PATIENCE_VARIABLE } from "../suite/patience.ts";
import { ROOT } from "./bundle.ts";
import { chooseLines, chooseTargets, UsageError } from "./choose.ts";
import { saveBugReport } from "./live/bug-report.ts";
import { redact } from "./live/redact.ts";
import { LIVE_DEFAULTS, type Options, program } from "./options.ts";
import { type ColumnReport, caveats, matrix, type RunReport, totalsOf } from "./report.ts";
import { ColumnReporter } from "./reporter.ts";
import { currentSelection, SELECTION_VARIABLE, type Selection } from "./selection.ts";
import { type Target, titleOf } from "./target.ts";
import { runInTestVm } from "./test-vm.ts";

function emptyReport(target: Target, { live, first, whole }: Options): ColumnReport {
  const real = live && target.live;
  const parts = [
    (first || (!real && !whole && target.firstOfEachLine)) && "the first case of each line",
    !real && target.only?.join(" "),
  ].filter(Boolean);
  const subset = parts.length > 0 ? `only ${parts.join(" in ")}` : undefined;
  const evidence = real ? "real" : target.evidence;
  return { column: titleOf(target), evidence, subset, errors: [], cases: [], seconds: 0 };
}

async function runInVitest(targets: readonly Target[], files: string[], options: Options): Promise<RunReport> {
  const { only, first, whole, budgets, image, patience, rate, concurrency } = options;
  const { live } = currentSelection();
  const selection: Selection = { columns: targets.map(titleOf), only, first, whole, budgets, image, rate, live };
  process.env[SELECTION_VARIABLE] = JSON.stringify(selection);
  if (patience) process.env[PATIENCE_VARIABLE] = String(patience);

  const report: RunReport = { columns: targets.map((target) => emptyReport(target, options)), errors: [] };
  const save = (): void => live && saveBugReport(live.bugReport, report, options);
  const reporter = new ColumnReporter(report, { onChange: save, clean: live ? redact : String });
  save();
  const vitest = await createVitest("test", {
    root: ROOT,
    watch: false,
    passWithNoTests: true,
    reporters: [reporter],
    ...(concurrency && { maxConcurrency: concurrency }),
  });
  await vitest.start(files);
  await vitest.close();
  return report;
}

function print(report: RunReport, { json }: Options): number {
  const { columns } = report;
  const { ok, passed, failed, skipped, errors } = totalsOf(report);
  const totals = `${ok ? "PASSED" : "FAILED"}: ${passed} passed, ${failed} failed, ${skipped} skipped`;
  if (json) console.log(JSON.stringify({ ok, passed, failed, skipped, errors, columns }, null, 2));
  else console.log(["", matrix(columns), "", ...columns.flatMap(caveats), ...errors, "", totals].join("\n"));
  return ok ? 0 : 1;
}

async function run(given: Options): Promise<number> {
  if (!given.live && (given.image || given.rate)) throw new UsageError("--image and --rate go with --live.");
  const only = given.only && chooseLines(given.only);
  const options: Options = { ...(given.live && LIVE_DEFAULTS), ...given, ...(only && { only }) };
  if (options.testVm) return print(await runInTestVm(options), options);
  // Imported late, because providers need the modules that embedding has only just written.
  const { families } = await import("../targets/index.ts");
  const targets = chooseTargets(Object.values(families).flat(), options.provider ?? ["local"], !!options.variants);
  if (options.live && !currentSelection().live) {
    const { superviseLive } = await import("./live/supervise.ts");
    return superviseLive(targets, options);
  }
  const files = Object.entries(families)
    .filter(([, members]) => members.some((member) => targets.includes(member)))
    .map(([family]) => `conformance/src/targets/${family}.test.ts`);
  return print(await runInVitest(targets, files, options), options);
}

try {
  process.exitCode = await run(
    program
      .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
      .parse()
      .opts(),
  );
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  program.error(error.message);
}
