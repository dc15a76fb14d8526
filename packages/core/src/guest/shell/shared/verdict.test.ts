import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";

// Two callers, the first of whose requests was duplicated; a fence for each; and a third party who seals the job.
const EVENTS = ["go a run1 f", "go a run2 f", "go b run3 f", "fence a fenced", "fence b no-cwd", "seal"];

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
    const all = [...logs()];
    all.forEach((log, index) => {
      // Another job shares the log, and a full disk has cut some lines short.
      const noise = ["sp_entry other go a run9 f .", "sp_entry job go a run8", "sp_entry job seal"];
      const lines = [...noise, ...log.map((event) => `sp_entry job ${event} .`)];
      mkdirSync(join(state, `${index}`, "verdicts"), { recursive: true });
      writeFileSync(join(state, `${index}`, "verdicts", "0"), lines.map((line) => `\n${line}\n`).join(""));
    });
    const script = `. "$1/log.sh"; . "$1/verdict.sh"; index=0
      while [ $index -lt ${all.length} ]; do
        sp_state=$2/$index
        for attempt in a b; do sp_read_verdict job $attempt && printf '%s ' $sp_winner || printf '%s ' $sp_verdict; done
        echo; index=$((index + 1))
      done 2>/dev/null`;
    const words = [...args, "-c", script, "sh", import.meta.dirname, state];
    const answers = execFileSync(shell, words, { encoding: "utf8" }).split("\n");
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
