import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { type Case, pin } from "../suite/case.ts";
import { sh } from "../suite/checks.ts";

const KEYCTL = process.arch === "arm64" ? 219 : 250;

function filterCounts(statuses: string): number[] {
  return [...statuses.matchAll(/^Seccomp_filters:\s*(\d+)/gm)].map(([, count]) => Number(count));
}

export const seccompCases: readonly Case[] = [
  pin("N4", "every process is under the filter: the first, the shells, the relay and a job", async (t) => {
    const box = await t.provider().create({ ports: [8000] });
    await box.start("sleep 600");
    // The suite may itself run under a filter.
    const [inherited = 0] = filterCounts(readFileSync("/proc/self/status", "utf8"));
    const statuses = await sh(box, "cat /proc/[0-9]*/status 2>/dev/null; :");
    expect(statuses).toMatch(/^Pid:\s1$/m);
    expect([...new Set(filterCounts(statuses))], "filters on each process").toEqual([inherited + 1]);
  }),
  pin("N4", "the kernel's keyrings are closed", async (t) => {
    // Asks for the id of the user's keyring, which any process may.
    const ask = `perl -e 'print syscall(${KEYCTL}, 0, -4, 0) < 0 ? $! : "open"'; cat /proc/keys 2>/dev/null; :`;
    expect(await sh(await t.box(), ask), "the keyrings").toBe("Operation not permitted");
  }),
];
