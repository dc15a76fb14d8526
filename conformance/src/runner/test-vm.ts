// Runs local:microsandbox on real microVMs where there is no KVM, inside the emulated machine of .ci/test-vm.sh.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import * as z from "zod/mini";
import { PATIENCE_VARIABLE } from "../suite/patience.ts";
import { bundle, ROOT } from "./bundle.ts";
import { UsageError } from "./choose.ts";
import type { Options } from "./options.ts";
import { type ColumnReport, describeFailure, type RunReport } from "./report.ts";
import { SELECTION_VARIABLE } from "./selection.ts";

const SCRIPT = join(ROOT, ".ci/test-vm.sh");
const FOLDER = process.env.TEST_VM_DIR || "/var/tmp/sandport-ci/vm";
const NATIVE_PACKAGE = "@superradcompany/microsandbox-linux-x64-gnu";
const MSB = join(ROOT, "node_modules", NATIVE_PACKAGE, "bin/msb");
const LONGEST_RUN_SECONDS = 6 * 60 * 60;

const caseReport = z.object({
  id: z.string(),
  title: z.string(),
  state: z.enum(["passed", "failed", "skipped"]),
  durationMs: z.number(),
  detail: z.optional(z.string()),
  notes: z.array(z.string()),
});

export async function runInTestVm({ only, first, patience = 5 }: Options): Promise<RunReport> {
  if (!existsSync(MSB)) {
    throw new UsageError(`--test-vm needs microsandbox's native part: npm install --no-save ${NATIVE_PACKAGE}@0.6`);
  }
  if (spawnSync(SCRIPT, ["up", FOLDER], { stdio: ["ignore", 2, 2] }).status !== 0) {
    throw new UsageError("The emulated machine could not be built. It needs Debian 12 on x86-64, and root.");
  }
  const program = fileURLToPath(await bundle(new URL("../targets/microsandbox/in-test-vm.ts", import.meta.url).href));
  const variables = [
    "MSB_HOME=/scratch/microsandbox",
    "SANDPORT_HOME=/scratch/sandport",
    `${PATIENCE_VARIABLE}=${patience}`,
    `${SELECTION_VARIABLE}=${JSON.stringify({ only, first })}`,
  ];
  const command = ["env", ...variables, process.execPath, program, MSB, await bundle("@sandport/provider-local")];

  const began = performance.now();
  const machine = spawn(SCRIPT, ["run", FOLDER, "--", ...command], {
    stdio: ["ignore", "pipe", "inherit"],
    env: { TEST_VM_SECONDS: String(LONGEST_RUN_SECONDS), ...process.env },
  });
  const exited = once(machine, "exit");
  const subset = first ? "only the first case of each line" : undefined;
  const column: ColumnReport = {
    column: "local:microsandbox",
    evidence: "real",
    subset,
    errors: [],
    cases: [],
    seconds: 0,
  };
  for await (const line of createInterface(machine.stdout)) {
    const one = caseReport.parse(JSON.parse(line));
    column.cases.push(one);
    const progress = `${one.state} ${one.id} ${one.title} (${Math.round(one.durationMs / 1000)} s)`;
    console.error(one.state === "failed" ? describeFailure(column.column, one) : progress);
  }
  const [code] = await exited;
  if (code !== 0) column.errors.push(`The machine ended with ${code} before the last case had.`);
  column.seconds = Math.round(performance.now() - began) / 1000;
  return { columns: [column], errors: [] };
}
