import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";

// Two callers, the first of whose requests was duplicated; a fence for each; and a third party who seals the job.
const EVENTS = ["go a run1 f", "go a run2 f", "go b run3 f", "fence a", "fence b no-cwd", "seal"];

/** Every log that those can make, each one after the log that it extends. */
function* logs(log: string[] = []): Generator<string[]> {
  yield log;
  for (const event of EVENTS) if (!log.includes(event)) yield* logs([...log, event]);
}

test.for([["dash"], ["bash"], ["busybox", "sh"]])(
  "in every order of events, %s lets at most one run start, and never one that was told it is fenced",
  ([shell, ...args], { skip }) => {
    skip(!process.env.CI && spawnSync(shell, [...args, "-c", ":"]).status !== 0, `${shell} is not installed`);
    const state = mkdtempSync(join(tmpdir(), "sandport-verdict-"));
    mkdirSync(join(state, "jobs"));
    const all = [...logs()];
    all.forEach(
      (log, index) => void writeFileSync(join(state, "jobs", `${index}`), log.map((line) => `${line}\n`).join("")),
    );
    const script = `. "$1"; sp_state=$2; job=0
      while [ $job -lt ${all.length} ]; do
        for attempt in a b; do sp_read_verdict $job $attempt && printf '%s ' $sp_winner || printf '%s ' $sp_verdict; done
        echo; job=$((job + 1))
      done`;
    const source = join(import.meta.dirname, "verdict.sh");
    const answers = execFileSync(shell, [...args, "-c", script, "sh", source, state], { encoding: "utf8" }).split("\n");
    rmSync(state, { recursive: true });
    const told = new Map(all.map((log, index) => [log.join(), answers[index].trim().split(" ")]));

    expect(all).toHaveLength(1957);
    for (const log of all.slice(1)) {
      const now = told.get(log.join());
      const before = told.get(log.slice(0, -1).join());
      const [word, attempt, run] = log.at(-1).split(" ");
      const mine = attempt === "a" ? 0 : 1;
      if (before[0].startsWith("run")) expect(now, `a winner stands: ${log}`).toEqual(before);
      else if (word === "go")
        expect(now, `only an open attempt wins: ${log}`).toEqual(before[mine] === "open" ? [run, run] : before);
      else if (word === "fence") expect(now[mine], `a fence holds: ${log}`).toMatch(/fenced|no-cwd|sealed/);
      else expect(now, `a seal holds: ${log}`).toEqual(["sealed", "sealed"]);
      for (const side of [0, 1])
        if (before[side] !== "open") expect(now[side], `nothing reopens: ${log}`).not.toBe("open");
    }
  },
);
