import { describe, test } from "vitest";
import { emulatorCases } from "../cases/emulated.ts";
import { cases } from "../cases/index.ts";
import type { Backend } from "../suite/backend.ts";
import { type Case, firstOfEachLine, isAmong } from "../suite/case.ts";
import { registerCases } from "../suite/register.ts";
import { tuned } from "../suite/tuned.ts";
import { bundle } from "./bundle.ts";
import { record } from "./live/ledger.ts";
import { currentSelection } from "./selection.ts";
import { type Target, titleOf } from "./target.ts";

/** Registers those of the targets that the runner asked for; under `npm test`, all of them. */
export async function registerColumns(targets: readonly Target[]): Promise<void> {
  const selection = currentSelection();
  const { columns, only, first, whole, live, rate } = selection;
  for (const target of targets) {
    const title = titleOf(target);
    if (columns && !columns.includes(title)) continue;
    const source = (live && target.live) || target;
    const common = first ? firstOfEachLine(cases) : cases;
    const firstOnly = Boolean(first || (target.firstOfEachLine && !whole));
    const all = source === target ? casesOf({ ...target, firstOfEachLine: firstOnly }) : common;
    const chosen = all.filter(({ id }) => isAmong(id, only));
    const missing = source === target ? await target.missing?.() : undefined;
    if (missing) registerMissing(title, missing, columns !== undefined || !target.ownStep);
    else if (chosen.length > 0) {
      registerCases(title, async () => withBundledChild(tuned(await source.open(), selection)), chosen, {
        foreignImage: source !== target,
        // Only a cloud has a quota, and only a cloud has an emulator.
        callsPerSecond: source !== target && target.evidence === "emulated" ? rate : undefined,
        scope: live?.scope,
        onMade: live && ((made) => record(live.ledger, title, made)),
      });
    }
  }
}

export function casesOf(target: Target): Case[] {
  const all = [...cases, ...(target.evidence === "emulated" ? emulatorCases : [])];
  const common = target.firstOfEachLine ? firstOfEachLine(all) : all;
  const chosen = [...new Set([...common, ...(target.cases ?? [])])].filter(({ id }) => isAmong(id, target.only));
  return target.oneAtATime ? chosen.map((one) => ({ ...one, alone: true })) : chosen;
}

async function withBundledChild<B extends Backend>(backend: B): Promise<B> {
  return { ...backend, child: { ...backend.child, module: await bundle(backend.child.module) } };
}

function registerMissing(title: string, missing: string, requiredInCi: boolean): void {
  describe(title, () => {
    test(`needs ${missing}`, ({ skip }) => {
      if (requiredInCi && process.env.CI === "true") throw new Error(`${title} cannot run without ${missing}.`);
      if (!currentSelection().columns) console.warn(`Skipped ${title}: it needs ${missing}.`);
      skip(`needs ${missing}`);
    });
  });
}
