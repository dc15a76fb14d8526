// The program that runs inside .ci/test-vm.sh. Vitest takes minutes to start there, so this runs the cases itself, one
// at a time, and prints a line of JSON for each.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "@sandport/core/internal";
import * as z from "zod/mini";
import { cases } from "../../cases/index.ts";
import { sweepCase } from "../../owners/sweep-case.ts";
import type { CaseReport } from "../../runner/report.ts";
import { currentSelection } from "../../runner/selection.ts";
import { type Case, firstOfEachLine, isAmong } from "../../suite/case.ts";
import { Column } from "../../suite/column.ts";
import { patiently } from "../../suite/patience.ts";
import { lackedProgram } from "../../suite/programs.ts";
import { runCase } from "../../suite/register.ts";
import { reasonToSkip } from "../../suite/skips.ts";
import { tuned } from "../../suite/tuned.ts";
import { machineCases } from "./machine-cases.ts";
import { microvmCases } from "./microvm-cases.ts";
import { openReal } from "./real.ts";
import { startTestNetwork } from "./test-network.ts";

const CASE_MS = patiently(300_000);
/** A boot under software emulation can take a minute. */
const TUNING = { image: "sandport-test/busybox", budgets: { readyMs: 300_000, requestMs: 180_000 } };

/** `providerModule` is the provider's bundle, for the cases' other processes. */
const [msb, providerModule] = z.tuple([z.string(), z.string()]).parse(process.argv.slice(2));

async function openColumn(): Promise<Column> {
  const backend = tuned(await openReal(), TUNING);
  return new Column({ ...backend, child: { ...backend.child, module: providerModule } });
}

async function outcomeOf(column: Column, one: Case): Promise<Pick<CaseReport, "state" | "detail" | "notes">> {
  const reason = reasonToSkip(one, column.shared.provider);
  if (reason) return { state: "skipped", detail: reason, notes: [] };
  try {
    const late = delay(CASE_MS).then(() => Promise.reject(new Error(`The case took over ${CASE_MS} ms.`)));
    return { state: "passed", notes: await Promise.race([runCase(column, one), late]) };
  } catch (error) {
    const program = lackedProgram(messageOf(error));
    if (program) return { state: "skipped", detail: `no ${program} in the image`, notes: [] };
    const actual = error instanceof Error && "actual" in error ? JSON.stringify(error.actual) : undefined;
    const detail = [messageOf(error), actual && `Actual: ${actual.slice(0, 2000)}`].filter(Boolean).join("\n");
    return { state: "failed", detail, notes: [] };
  }
}

await startTestNetwork();
execFileSync(msb, ["load", "-i", join(z.string().parse(process.env.TEST_VM_IMAGES), "busybox.tar")], { stdio: "pipe" });

const { only, first } = currentSelection();
const all = [...machineCases, ...microvmCases, ...(first ? firstOfEachLine(cases) : cases), sweepCase];
// In the order that `only` gives, since a run can take hours and may be cut short.
const chosen = only ? new Set(only.flatMap((word) => all.filter(({ id }) => isAmong(id, [word])))) : all;
let column = await openColumn();
for (const one of chosen) {
  const began = performance.now();
  const outcome = await outcomeOf(column, one);
  const durationMs = Math.round(performance.now() - began);
  console.log(JSON.stringify({ id: one.id, title: one.title, durationMs, ...outcome } satisfies CaseReport));
  if (outcome.state !== "failed") continue;
  // The machines that a failure leaves would slow every later case.
  await column.close();
  column = await openColumn();
}
await column.close();
process.exit();
