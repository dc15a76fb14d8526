import { SandboxError } from "@sandport/core";
import { expect } from "vitest";
import { type Case, pin } from "../suite/case.ts";
import { sh } from "../suite/checks.ts";
import type { Trial } from "../suite/trial.ts";
import { egressCases } from "./egress.ts";

function expectSent(t: Trial, limit: string, input: object): void {
  expect(t.wire.recorded("create").at(-1)).toMatchObject({ input });
  t.notes.push(`${limit} checked as sent, since this backend does not enforce it`);
}

export const limitCases: readonly Case[] = [
  pin("L15", "memoryMb is enforced", { needs: ["resources"] }, async (t) => {
    if (t.backend.unenforced?.includes("resources")) {
      await t.provider().create({ cpus: 2, memoryMb: 2048 });
      return expectSent(t, "resources", { cpus: 2, memoryMb: 2048 });
    }
    const box = await t.provider().create({ memoryMb: 192 });
    const fill = (mebibytes: number): string => `dd if=/dev/zero of=/dev/null count=1 bs=${mebibytes}M`;
    await sh(box, fill(16));
    // Some runtimes end the process, and some the whole sandbox.
    const fitted = await box.run(fill(400)).then(
      ({ ok }) => ok,
      (error: unknown) => !SandboxError.is(error, "OUTCOME_UNKNOWN") && Promise.reject(error),
    );
    expect(fitted).toBe(false);
  }),
  pin("L15", "cpus is enforced", { needs: ["resources"] }, async (t) => {
    const box = await t.provider().create({ cpus: 1 });
    if (t.backend.unenforced?.includes("resources")) return expectSent(t, "resources", { cpus: 1 });
    const spin = '(while :; do :; done) & pids="$pids $!"';
    const { stdout, durationMs } = await box.run(`${spin}; ${spin}; sleep 1; kill $pids; wait; times`);
    const seconds = [...stdout.matchAll(/(\d+)m ?([\d.]+)s/g)].map(([, m, s]) => Number(m) * 60 + Number(s));
    expect(seconds).toHaveLength(4);
    expect(seconds.reduce((sum, each) => sum + each) * 1000).toBeLessThan(durationMs * 1.3 + 100);
  }),
  ...egressCases,
];
