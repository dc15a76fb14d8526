import { SandboxError } from "@sandport/core";
import { describe, expect, test } from "vitest";
import { audit, type Creation, passes } from "./audit.ts";
import { runtimes } from "./cloud.ts";
import { type Outcome, orderFor, type Told } from "./orders.ts";
import { runStorm } from "./storm.ts";

describe.runIf(process.platform === "linux").concurrent("a short round", { timeout: 900_000 }, () => {
  test.each(runtimes)("on %s", async (runtime) => {
    const budgets = { requestMs: 8000, readyMs: 20_000 };
    const report = await runStorm({ runtime, seed: 1, commands: 80, creates: 4, upsetEvery: 80, budgets });
    expect(report.violations).toEqual({ ranTwice: [], wrongResult: [], falseNone: [], leftUntold: [] });
    expect(report.commands.faults.unknown).toBe(0);
    expect(report.commands.faults.calls + report.commands.upset.calls).toBe(80);
    expect(report.commands.faults.succeeded).toBeGreaterThan(50);
    expect(report.faults).toBeGreaterThan(report.requests / 10);
  });
});

describe("the audit", () => {
  const order = orderFor(1, 0);
  const result = { exitCode: order.exitCode, stdout: "out c0\n", stderr: "err c0\n" };
  const failed = (effect: "none" | "unknown"): Told => ({ is: "error", code: "ABORTED", effect, message: "" });
  const judge = (told: Told, runs: number) => {
    const outcome: Outcome = { order, upset: "none", told };
    return audit([outcome], [], { executions: new Map([["c0", runs]]), left: [] });
  };

  test.each([
    ["ranTwice", { is: "result", result }, 2],
    ["wrongResult", { is: "result", result }, 0],
    ["wrongResult", { is: "result", result: { ...result, stdout: "out" } }, 1],
    ["falseNone", failed("none"), 1],
  ] as const)("finds %s", (kind, told, runs) => {
    expect(judge(told, runs).violations[kind]).toHaveLength(1);
    expect(passes(judge(told, runs))).toBe(false);
  });

  test("passes a true result, and fails too many unknown ones", () => {
    expect([passes(judge({ is: "result", result }, 1)), passes(judge(failed("unknown"), 1))]).toEqual([true, false]);
  });

  test("excuses a sandbox that is left only if its own caller was told", () => {
    const error = new SandboxError("OUTCOME_UNKNOWN", "", { effect: "unknown" });
    const creations: Creation[] = [
      { token: "aa", aborted: false, id: undefined, error },
      { token: "bb", aborted: false, id: "first", error: undefined },
    ];
    const left = [
      { id: "orphan", label: "sp1-aa" },
      { id: "twin", label: "sp1-bb" },
    ];
    const { leftAndTold, violations } = audit([], creations, { executions: new Map(), left });
    expect([leftAndTold, violations.leftUntold]).toEqual([1, ["twin: its create gave first"]]);
  });
});
