// Creates through `failover` while one of its two clouds is in trouble, and then counts what both clouds hold.
import { failover, SandboxError, type SandboxProvider } from "@sandport/core";
import { type FaultPicker, seededFaults } from "@sandport/emulators/internal";
import type { AnyProvider } from "../suite/backend.ts";
import { type Cloud, openCloud } from "./cloud.ts";
import { draw } from "./draw.ts";

const TROUBLES = {
  "refuses creates": () => (request) => (request.operation === "create" ? 429 : undefined),
  "refuses most creates": (seed) => {
    const often = seededFaults({ seed, rate: 0.8, faults: [429] });
    return (request) => (request.operation === "create" ? often(request) : undefined);
  },
  "refuses everything": () => () => 429,
  "answers 503": () => () => 503,
  "drops every request": () => () => "drop-request",
  "drops the replies to creates": () => (request) => (request.operation === "create" ? "drop-reply" : undefined),
  "fails at random": (seed) =>
    seededFaults({ seed, rate: 0.3, faults: ["drop-request", "drop-reply", "cut-reply", "garble-reply", 429, 503] }),
} satisfies Record<string, (seed: number) => FaultPicker>;
export type Trouble = keyof typeof TROUBLES;
export const troubles = Object.keys(TROUBLES) as Trouble[];

const RACERS = 3;
const budgets = { readyMs: 20_000, retryMs: 500 };

export interface FailoverPlan {
  readonly seed: number;
  /** One round for each. */
  readonly rounds: readonly Trouble[];
  /** Each has a scope of its own, and asks for one sandbox a round. Every other one races callers for a name. */
  readonly lanes: number;
}

/** All but `violations` count the sandboxes that were asked for. */
export interface FailoverReport {
  asked: number;
  onFirstChoice: number;
  onSecondChoice: number;
  /** By code and effect. */
  readonly failed: Record<string, number>;
  readonly violations: string[];
}

interface Lane extends AsyncDisposable {
  /** Without faults of their own, and in the order of choice. */
  readonly auditors: readonly AnyProvider[];
  readonly callers: readonly SandboxProvider[];
}

interface Asked {
  readonly answers: readonly PromiseSettledResult<string>[];
  /** The sandboxes that `onCreate` was called for. */
  readonly setUp: readonly string[];
}

export async function runFailover({ seed, rounds, lanes: laneCount }: FailoverPlan): Promise<FailoverReport> {
  await using google = await openCloud("gcp:shell");
  await using amazon = await openCloud("aws:code-interpreter");
  // Racing to make a template is another matter.
  await using first = google.backend.provider({});
  await (await first.create()).terminate();

  const report: FailoverReport = { asked: 0, onFirstChoice: 0, onSecondChoice: 0, failed: {}, violations: [] };
  const lanes = Array.from({ length: laneCount }, (_, index) =>
    openLane(index % 4 < 2 ? [google, amazon] : [amazon, google], `lane-${index}`, index % 2 ? RACERS : 1),
  );
  try {
    for (const [round, trouble] of rounds.entries()) {
      const { faults } = Math.floor(round / troubles.length) % 2 ? amazon : google;
      faults.pickFaults(TROUBLES[trouble](Math.floor(draw(seed, `round ${round}`) * 1e9)));
      const asked = await Promise.all(lanes.map((lane) => ask(lane, `round-${round}`)));
      faults.pickFaults(undefined);
      await faults.settle();
      await Promise.all(
        lanes.map((lane, index) => audit(lane, asked[index] as Asked, `${round} (${trouble})`, report)),
      );
    }
  } finally {
    for (const lane of lanes) await lane[Symbol.asyncDispose]();
  }
  return report;
}

function openLane([first, second]: [Cloud, Cloud], scope: string, callerCount: number): Lane {
  const open = (cloud: Cloud): SandboxProvider => cloud.backend.provider({ scope, budgets });
  const callers = Array.from({ length: callerCount }, () => failover([open(first), open(second)]));
  const auditors = [first, second].map(({ backend }) => backend.provider({ scope }) as AnyProvider);
  const close = async (): Promise<void> =>
    void (await Promise.all([...callers, ...auditors].map((one) => one.close())));
  return { auditors, callers, [Symbol.asyncDispose]: close };
}

async function ask({ callers }: Lane, name: string): Promise<Asked> {
  const setUp: string[] = [];
  const options = { onCreate: ({ id }: { id: string }) => setUp.push(id) };
  const calls = callers.map(async (caller) =>
    callers.length > 1 ? (await caller.getOrCreate({ name }, options)).sandbox.id : (await caller.create(options)).id,
  );
  return { answers: await Promise.allSettled(calls), setUp };
}

async function audit(
  { auditors }: Lane,
  { answers, setUp }: Asked,
  round: string,
  report: FailoverReport,
): Promise<void> {
  const held = await Promise.all(auditors.map(async (auditor) => (await auditor.list()).map(({ id }) => id)));
  const given = [...new Set(answers.flatMap((answer) => (answer.status === "fulfilled" ? [answer.value] : [])))];
  const errors: unknown[] = answers.flatMap((answer) => (answer.status === "rejected" ? [answer.reason] : []));
  const unsure = errors.filter((error) => SandboxError.is(error) && error.effect !== "none").length;
  const strays = held.flat().filter((id) => !given.includes(id));
  const checks = {
    "several sandboxes were handed out": given.length > 1,
    "more sandboxes were set up than handed out or told of": setUp.length > given.length + unsure,
    "a sandbox is left that no caller was told of": strays.length > unsure,
    "the sandbox that was handed out is gone": given.some((id) => !held.flat().includes(id)),
    "an error is no SandboxError": errors.some((error) => !SandboxError.is(error)),
  };
  for (const [what, found] of Object.entries(checks)) if (found) report.violations.push(`Round ${round}: ${what}.`);

  report.asked += 1;
  const [id] = given;
  const [error] = errors;
  if (id !== undefined) report[held[0]?.includes(id) ? "onFirstChoice" : "onSecondChoice"] += 1;
  else if (SandboxError.is(error)) {
    const kind = `${error.code}, effect ${error.effect}`;
    report.failed[kind] = (report.failed[kind] ?? 0) + 1;
  }
  await Promise.all(auditors.flatMap((auditor, index) => held[index]?.map((one) => auditor.terminate(one)) ?? []));
}
