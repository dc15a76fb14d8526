import { describe, test } from "vitest";
import { emulatorCases } from "../cases/emulated.ts";
import { cases } from "../cases/index.ts";
import type { Backend } from "../suite/backend.ts";
import { type Case, isAmong } from "../suite/case.ts";
import { registerCases } from "../suite/register.ts";
import { bundle } from "./bundle.ts";
import { record } from "./ledger.ts";
import { currentSelection } from "./selection.ts";
import { type Target, titleOf } from "./target.ts";

/** Registers those of the targets that the runner asked for; under `npm test`, all of them. */
export async function registerColumns(targets: readonly Target[]): Promise<void> {
  const { columns, only, live } = currentSelection();
  for (const target of targets) {
    const title = titleOf(target);
    if (columns && !columns.includes(title)) continue;
    const source = (live && target.live) || target;
    const chosen = (source === target ? casesOf(target) : cases).filter(({ id }) => isAmong(id, only));
    const missing = source === target ? await target.missing?.() : undefined;
    if (missing) registerMissing(title, missing);
    else if (chosen.length > 0) {
      registerCases(title, async () => withBundledChild(await source.open()), chosen, {
        scope: live?.scope,
        onMade: live && ((made) => record(live.ledger, title, made)),
      });
    }
  }
}

export function casesOf(target: Target): Case[] {
  const common = [...cases, ...(target.evidence === "emulated" ? emulatorCases : [])].filter(
    ({ id }, index, all) => !target.firstOfEachLine || all.findIndex((other) => other.id === id) === index,
  );
  const chosen = [...common, ...(target.cases ?? [])].filter(({ id }) => isAmong(id, target.only));
  return target.oneAtATime ? chosen.map((one) => ({ ...one, alone: true })) : chosen;
}

async function withBundledChild<B extends Backend>(backend: B): Promise<B> {
  return { ...backend, child: { ...backend.child, module: await bundle(backend.child.module) } };
}

function registerMissing(title: string, missing: string): void {
  describe(title, () => {
    test(`needs ${missing}`, ({ skip }) => {
      if (process.env.CI === "true") throw new Error(`${title} cannot run without ${missing}.`);
      if (!currentSelection().columns) console.warn(`Skipped ${title}: it needs ${missing}.`);
      skip(`needs ${missing}`);
    });
  });
}
