import { SandboxError } from "@sandport/core";
import { describe, expect, test } from "vitest";
import { audit, type Creation, passes } from "./audit.ts";
import { runtimes } from "./cloud.ts";
import { runFailover } from "./failover.ts";
import { type Outcome, orderFor, type Told } from "./orders.ts";
import { runRaces } from "./race.ts";
import { runStorm } from "./storm.ts";

describe.runIf(process.platform === "linux").concurrent("a short round", { timeout: 900_000 }, () => {
  test.each(runtimes)("on %s", async (runtime) => {
    // On a loaded machine every request can be late for a minute or more. That must only delay the round.
    const budgets = { requestMs: 15_000, retryMs: 400_000, readyMs: 20_000 };
    const report = await runStorm({ runtime, seed: 1, commands: 80, creates: 4, upsetEvery: 80, lingerMs: 0, budgets });
    expect(report.violations).toEqual({ ranTwice: [], wrongResult: [], falseNone: [], leftUntold: [], wrongBytes: [] });
    expect({ ...report.echoes.keystrokes.errors, ...report.echoes.tunnel.errors }).toEqual({});
    expect(report.echoes).toMatchObject({ keystrokes: { succeeded: 1 }, tunnel: { succeeded: 3 } });
    expect(report.commands.faults.unknown).toBe(0);
    expect(report.commands.faults.calls + report.commands.upset.calls).toBe(80);
    expect(report.commands.faults.succeeded).toBeGreaterThan(50);
    expect(report.faults).toBeGreaterThan(report.requests / 10);
  });

  test("of a failover whose first cloud is in trouble", async () => {
    const rounds = ["answers 503", "refuses creates", "drops the replies to creates"] as const;
    const report = await runFailover({ seed: 1, rounds, lanes: 2 });
    expect(report).toMatchObject({ asked: 6, violations: [] });
    expect(report.onSecondChoice).toBeGreaterThanOrEqual(3);
  });

  test("of processes that race for a name", async () => {
    const report = await runRaces({ runtime: "gcp:shell", races: 2, processes: 3, lag: { ms: 500, uneven: false } });
    expect(report).toMatchObject({ races: 2, split: 0, ranTwice: 0, leaked: 0, errors: [] });
    expect(report.sandboxesMade, "the creates that raced").toBeGreaterThan(2);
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

  test.each([
    ["abc", false, 0],
    ["ab", false, 1],
    ["abbc", false, 1],
    ["ab", true, 0],
    ["ac", true, 1],
  ])("judges the echo %s of abc, with an error: %s", (received, failed, wrong) => {
    const echo = { name: "e", way: "tunnel", sent: Buffer.from("abc"), received: Buffer.from(received) } as const;
    const error = failed ? { error: { code: "ECONNRESET", message: "" } } : {};
    const verdict = audit([], [], { executions: new Map(), left: [] }, [{ ...echo, ...error }]);
    expect([verdict.violations.wrongBytes.length, passes(verdict)]).toEqual([wrong, !failed && wrong === 0]);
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
