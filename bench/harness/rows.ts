import { median, quantile, type Samples } from "./measure.ts";
import type { Row } from "./scenario.ts";

export const MB = 1_000_000;

export function figure(value: number): string {
  return value.toLocaleString(
    "en-US",
    Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
}

const spread = (samples: Samples): string => `${figure(median(samples))} / ${figure(quantile(samples, 0.95))} ms`;

export type Target = { timesFaster: number } | { within: number } | undefined;

/** Compares medians. */
export function versus(work: string, ours: Samples, peer: string, theirs: Samples, target: Target): Row {
  const share = median(ours) / median(theirs);
  const result = share < 1 ? `${figure(1 / share)}× faster` : `${figure(share)}× its time`;
  const row = { work, measured: spread(ours), beside: `${peer}: ${spread(theirs)}`, result };
  if (!target) return { ...row, target: "", met: undefined };
  if ("within" in target) return { ...row, target: `within ${target.within}×`, met: share <= target.within };
  return { ...row, target: `${target.timesFaster}× faster`, met: 1 / share >= target.timesFaster };
}

/** How much more each unit may cost at ten times the size: room for noise, and far below a square law's tenfold. */
const GROWTH_ALLOWANCE = 1.5;

/** Compares the cost of one unit of work at a large size with its cost at the usual one. */
export function growth(work: string, unit: string, large: number, usual: { at: string; cost: number }): Row {
  return {
    work,
    measured: `${figure(large)} ${unit}`.trim(),
    beside: `${usual.at}: ${figure(usual.cost)} ${unit}`.trim(),
    result: `${figure(large / usual.cost)}×`,
    target: `within ${GROWTH_ALLOWANCE}×`,
    met: large / usual.cost <= GROWTH_ALLOWANCE,
  };
}

export function bounded(work: string, unit: string, value: number, most: number, beside = ""): Row {
  const amount = (count: number): string => `${figure(count)} ${unit}`.trim();
  return { work, measured: amount(value), beside, result: "", target: `under ${amount(most)}`, met: value < most };
}

export function markdown(rows: readonly Row[]): string {
  const verdict = (met: boolean | undefined): string => (met === undefined ? "" : met ? "met" : "**missed**");
  const lines = [
    ["Work", "sandport", "Beside", "Result", "Target", ""],
    Array<string>(6).fill("---"),
    ...rows.map((row) => [row.work, row.measured, row.beside, row.result, row.target, verdict(row.met)]),
  ];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
