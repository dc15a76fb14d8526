import "../../../scripts/embed.ts";
import { Command } from "commander";
import { createVitest } from "vitest/node";
import { ROOT } from "./bundle.ts";
import { chooseLines, chooseTargets, UsageError } from "./choose.ts";
import { type ColumnReport, caveats, countOf, matrix } from "./report.ts";
import { ColumnReporter } from "./reporter.ts";
import { currentSelection, SELECTION_VARIABLE, type Selection } from "./selection.ts";
import { type Target, titleOf } from "./target.ts";

interface Options {
  readonly provider?: string[];
  readonly only?: string[];
  readonly variants?: boolean;
  readonly live?: boolean;
  readonly json?: boolean;
}

const list = (value: string, earlier: string[] = []): string[] => [...earlier, ...value.split(",")];

const program = new Command("npm run conformance --")
  .description("Checks providers against docs/contract.md.")
  .option("--provider <names>", 'such as "local" (the default), "gcp", "aws:agent-runtime,local:docker" or "all"', list)
  .option("--only <lines>", 'contract lines and groups, such as "D3,K2" or "F"', list)
  .option("--variants", "also the partial columns: other shells, users and emulator settings")
  .option("--live", "use your real cloud account, or a real microVM, in place of the emulator or stand-in")
  .option("--json", "print the report as JSON");

function emptyReport(target: Target, live: boolean): ColumnReport {
  if (live && target.live) return { column: titleOf(target), evidence: "real", errors: [], cases: [], seconds: 0 };
  const parts = [target.firstOfEachLine && "the first case of each line", target.only?.join(" ")].filter(Boolean);
  const subset = parts.length > 0 ? `only ${parts.join(" in ")}` : undefined;
  return { column: titleOf(target), evidence: target.evidence, subset, errors: [], cases: [], seconds: 0 };
}

async function run(options: Options): Promise<number> {
  // Imported late, because providers need the modules that embedding has only just written.
  const { families } = await import("../targets/index.ts");
  const targets = chooseTargets(Object.values(families).flat(), options.provider ?? ["local"], !!options.variants);
  const only = options.only && chooseLines(options.only);
  const { live } = currentSelection();
  if (options.live && !live) {
    if (!targets.some((target) => target.live)) throw new UsageError("--live is for gcp, aws and local:microsandbox.");
    const { superviseLive } = await import("./live.ts");
    return superviseLive(targets);
  }
  const selection: Selection = { columns: targets.map(titleOf), only, live };
  const files = Object.entries(families)
    .filter(([, members]) => members.some((member) => targets.includes(member)))
    .map(([family]) => `conformance/src/targets/${family}.test.ts`);

  const columns = targets.map((target) => emptyReport(target, live !== undefined));
  const reporter = new ColumnReporter(columns);
  process.env[SELECTION_VARIABLE] = JSON.stringify(selection);
  const vitest = await createVitest("test", { root: ROOT, watch: false, passWithNoTests: true, reporters: [reporter] });
  await vitest.start(files);
  await vitest.close();

  const cases = columns.flatMap((column) => column.cases);
  const [passed, failed, skipped] = [countOf(cases, "passed"), countOf(cases, "failed"), countOf(cases, "skipped")];
  const errors = [...reporter.errors, ...(cases.length === 0 ? ["No case ran."] : [])];
  const ok = failed === 0 && errors.length === 0 && columns.every((column) => column.errors.length === 0);
  const totals = `${ok ? "PASSED" : "FAILED"}: ${passed} passed, ${failed} failed, ${skipped} skipped`;
  if (options.json) console.log(JSON.stringify({ ok, passed, failed, skipped, errors, columns }, null, 2));
  else console.log(["", matrix(columns), "", ...columns.flatMap(caveats), ...errors, "", totals].join("\n"));
  return ok ? 0 : 1;
}

try {
  process.exitCode = await run(program.parse().opts());
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  program.error(error.message, { exitCode: 2 });
}
