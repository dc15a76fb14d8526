import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Wire } from "../faults/wire.ts";
import { openNamespaces } from "../targets/namespaces.ts";
import { Column } from "./column.ts";
import { lackedProgram, requireProgram } from "./programs.ts";
import { withTuning } from "./tuned.ts";

test("a case's budgets lie over the run's", () => {
  const tuning = { image: "mine", budgets: { readyMs: 1, retryMs: 2, abandonMs: 3 } };
  expect(withTuning({ scope: "s" }, tuning)).toEqual({ scope: "s", ...tuning });
  expect(withTuning({ budgets: { retryMs: 9 } }, tuning).budgets).toEqual({ readyMs: 1, retryMs: 9 });
});

describe.runIf(process.platform === "linux")("a column", () => {
  const tenant = { wire: new Wire(), events: [] };
  async function open() {
    const column = new Column(await openNamespaces());
    onTestFinished(() => column.close());
    return column;
  }

  test("lends a sandbox again until half its life is over", async () => {
    const column = await open();
    const box = await column.lend(tenant);
    column.takeBack(box, true);
    expect(await column.lend(tenant)).toBe(box);
    column.takeBack(box, true);
    vi.useFakeTimers({ toFake: ["Date"], now: Number(box.expiresAt) - 60_000, shouldAdvanceTime: true });
    const next = await column.lend(tenant).finally(() => vi.useRealTimers());
    expect([next.id === box.id, await column.exists(box.id)]).toEqual([false, false]);
  });

  test("names the program that a sandbox lacks", async () => {
    const box = await (await open()).lend(tenant);
    await requireProgram(box, "absent", "sh");
    expect(lackedProgram(await requireProgram(box, "absent", "missing").catch(String))).toBe("absent or missing");
  });
});
