import { messageOf } from "@sandport/core/internal";
import { afterAll, beforeAll, describe, type TestContext, test } from "vitest";
import type { Backend } from "./backend.ts";
import type { Case } from "./case.ts";
import { Column, type ColumnOptions } from "./column.ts";
import { patiently } from "./patience.ts";
import { lackedProgram } from "./programs.ts";
import { reasonToSkip } from "./skips.ts";
import { Trial } from "./trial.ts";

/** Generous, because a case waits on conditions and a loaded machine must not fail it. */
const TIMEOUT_MS = 300_000;

export interface RegisterOptions extends ColumnOptions {
  /** The sandboxes' programs are not of our choosing, so a case that lacks one is skipped instead of failed. */
  readonly foreignImage?: boolean | undefined;
}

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
  options: RegisterOptions = {},
): void {
  const timeout = patiently(TIMEOUT_MS);
  describe(name, () => {
    let column: Column<B>;
    beforeAll(async () => {
      column = new Column(await open(), options);
      // The first create may have an image to pull or a template to build.
      column.takeBack(await column.shared.provider.create(), true);
    }, 3 * timeout);
    afterAll(() => column?.close(), timeout);

    const body = (one: Case<B>) => async (context: TestContext) => {
      const reason = reasonToSkip(one, column.shared.provider);
      if (reason) context.skip(reason);
      const notes = await runCase(column, one).catch((error: unknown) => {
        const program = options.foreignImage && lackedProgram(messageOf(error));
        return program ? context.skip(`no ${program} in the image`) : Promise.reject(error);
      });
      for (const note of notes) await context.annotate(note);
    };
    for (const one of [...cases.filter(({ alone }) => !alone), ...cases.filter(({ alone }) => alone)]) {
      test(`${one.id} ${one.title}`, { concurrent: !one.alone, timeout }, body(one));
    }
  });
}
