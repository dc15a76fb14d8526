// Prints its tables as Markdown on stdout, and its progress on stderr. Exits with 1 if a result was wrong.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { cpus, loadavg, release, tmpdir, totalmem, type } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { figure, markdown } from "./harness/rows.ts";
import type { Row, Scenario, Settings } from "./harness/scenario.ts";
import {
  dockerRun,
  dockerThroughput,
  gvisorRun,
  namespacesRun,
  sandboxRuntimeRun,
  timeouts,
} from "./scenarios/commands.ts";
import { create } from "./scenarios/create.ts";
import { download } from "./scenarios/egress.ts";
import { manyCommands, manyFiles, manyRecords, manySandboxes, muchOutput } from "./scenarios/growth.ts";
import { cell, jupyterCell, keystroke, tunnel } from "./scenarios/interactive.ts";
import { kubernetesRun } from "./scenarios/kubernetes.ts";
import { outputDelay } from "./scenarios/output-delay.ts";
import { firstResult, imports } from "./scenarios/start-up.ts";
import { existingFiles, largeFile, smallFiles } from "./scenarios/transfers.ts";

// The bare spawn goes first, because it gets slower as this process grows.
const SCENARIOS: readonly Scenario[] = [
  ...[namespacesRun, sandboxRuntimeRun, dockerRun, dockerThroughput, gvisorRun, create, largeFile, smallFiles],
  ...[timeouts, existingFiles, keystroke, cell, jupyterCell, tunnel, download],
  kubernetesRun,
  ...[imports, firstResult, outputDelay, manyCommands, muchOutput, manyFiles, manyRecords, manySandboxes],
];
const names = SCENARIOS.map(({ name }) => name);

const command = new Command("npm run bench --")
  .option("--only <names>", `some of ${names.join(", ")}; or speed or growth`, (list) => list.split(","))
  .option("--quick", "fewer rounds and a tenth of the sizes", false)
  .option("--busybox-image <image>", "an image with busybox alone", "sandport-test/busybox")
  .option("--bash-image <image>", "an image with bash and coreutils", "sandport-test/python")
  .parse();
const options = command.opts<{ only?: string[]; quick: boolean; busyboxImage: string; bashImage: string }>();
const { only = names, quick } = options;
const unknown = only.find((name) => ![...names, "speed", "growth"].includes(name));
if (unknown !== undefined) command.error(`There is no benchmark "${unknown}". The names are ${names.join(", ")}.`);

// Cloud libraries must never look for a metadata server.
Object.assign(process.env, { AWS_EC2_METADATA_DISABLED: "true", METADATA_SERVER_DETECTION: "none" });

const [load = 0] = loadavg();
const rows: Record<Scenario["table"], Row[]> = { speed: [], growth: [] };
const notes: string[] = [];
// Removed only at the end: a file system that is busy deleting would slow the next scenario.
const folder = realpathSync(mkdtempSync(join(tmpdir(), "sandport-bench-")));

for (const scenario of SCENARIOS.filter(({ name, table }) => only.includes(name) || only.includes(table))) {
  const scratch = mkdtempSync(join(folder, `${scenario.name}-`));
  const images = { busybox: options.busyboxImage, bash: options.bashImage };
  const settings: Settings = { quick, scratch, home: join(scratch, "home"), images };
  const start = performance.now();
  try {
    const missing = await scenario.missing?.(settings);
    if (missing) notes.push(`\`${scenario.name}\` was skipped: it needs ${missing}.`);
    for await (const row of missing ? [] : scenario.run(settings)) {
      console.error(`  ${row.work}: ${[row.measured, row.beside, row.result].filter(Boolean).join("; ")}`);
      rows[scenario.table].push(row);
    }
  } catch (error) {
    console.error(error);
    notes.push(`\`${scenario.name}\` **failed**.`);
    process.exitCode = 1;
  }
  console.error(`${scenario.name}: ${figure((performance.now() - start) / 1000)} s`);
}
rmSync(folder, { recursive: true, force: true });

const machine =
  `${cpus().length} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()} ${release()}, ` +
  `Node ${process.versions.node}, with a load of ${figure(load)} at the start.`;
const sections = [
  quick ? `${machine} This was a quick run.` : machine,
  rows.speed.length > 0 && `### Speed\n\nTimes are median / p95. Results compare medians.\n\n${markdown(rows.speed)}`,
  rows.growth.length > 0 && `### Growth\n\n${markdown(rows.growth)}`,
  ...notes,
];
console.log(sections.filter(Boolean).join("\n\n"));
