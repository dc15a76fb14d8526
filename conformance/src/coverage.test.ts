import { expect, test } from "vitest";
import { cases } from "./cases/index.ts";
import { casesOf } from "./runner/columns.ts";
import { contractLines } from "./runner/contract.ts";
import { titleOf } from "./runner/target.ts";
import { isAmong } from "./suite/case.ts";
import { families } from "./targets/index.ts";

const targets = Object.values(families).flat();
const pinned = new Set(targets.flatMap(casesOf).map(({ id }) => id));

test("every line of the contract has a case in some column", () => {
  expect(contractLines.size).toBeGreaterThan(70);
  expect([...contractLines.keys()].filter((id) => !pinned.has(id))).toEqual([]);
});

test("every case pins a line, and every exception that it names is in the contract", () => {
  const exceptions = targets.flatMap(casesOf).flatMap(({ except = [] }) => except.filter((id) => id.length > 1));
  expect([...pinned, ...exceptions].filter((id) => !contractLines.has(id))).toEqual([]);
});

test("every capability that a provider can claim is needed by some case", () => {
  const needed = new Set(cases.flatMap(({ needs = [] }) => needs));
  expect([...needed].sort().join(" ")).toBe(
    "egress egressDomains endWithProcess extend image labels list mounts pause ports resources secrets snapshots",
  );
});

test.each(targets.map((target) => [titleOf(target), target] as const))("%s selects what it names", (_, target) => {
  const own = casesOf(target);
  expect(target.only?.filter((word) => !own.some(({ id }) => isAmong(id, [word]))) ?? []).toEqual([]);
  expect(new Set(own.map(({ id, title }) => `${id} ${title}`)).size).toBe(own.length);
});
