import { afterAll, beforeAll, describe, type TestContext, test } from "vitest";
import type { Backend } from "./backend.ts";
import type { Case } from "./case.ts";
import { Column, type ColumnOptions } from "./column.ts";
import { reasonToSkip } from "./skips.ts";
import { Trial } from "./trial.ts";

/** Generous, because a case waits on conditions and a loaded machine must not fail it. */
const TIMEOUT_MS = 300_000;

/** Runs one case. A failure's message gains the requests that were seen. */
export async function runCase<B extends Backend>(column: Column<B>, one: Case<B>): Promise<readonly string[]> {
  const trial = new Trial(column);
  const { emulator } = column.backend;
  const before = emulator?.requests.length;
  try {
    await one.run(trial);
  } catch (thrown) {
    const error = thrown instanceof Error ? thrown : new Error(String(thrown));
    const served = one.alone ? emulator?.requests.slice(before).slice(-60) : undefined;
    error.message += `\nRequests: ${trial.wire}`;
    if (served) error.message += `\nAt the emulator: ${served.map(({ operation }) => operation).join(", ")}`;
    await trial.finish(false).catch(() => {});
    throw error;
  } finally {
    if (one.alone) emulator?.clearFaults();
  }
  await trial.finish(true);
  return trial.notes;
}

export function registerCases<B extends Backend>(
  name: string,
  open: () => Promise<B>,
  cases: readonly Case<B>[],
  options?: ColumnOptions,
): void {
  describe(name, () => {
    let column: Column<B>;
    beforeAll(async () => {
      column = new Column(await open(), options);
      // The first create may have an image to pull or a template to build.
      column.takeBack(await column.shared.provider.create(), true);
    }, 3 * TIMEOUT_MS);
    afterAll(() => column?.close(), TIMEOUT_MS);

    const body = (one: Case<B>) => async (context: TestContext) => {
      const reason = reasonToSkip(one, column.shared.provider);
      if (reason) context.skip(reason);
      for (const note of await runCase(column, one)) await context.annotate(note);
    };
    for (const one of [...cases.filter(({ alone }) => !alone), ...cases.filter(({ alone }) => alone)]) {
      test(`${one.id} ${one.title}`, { concurrent: !one.alone, timeout: TIMEOUT_MS }, body(one));
    }
  });
}
