import { Command, InvalidArgumentError } from "commander";
import { passes, type Report, type Tally } from "./audit.ts";
import { type Runtime, runtimes } from "./cloud.ts";
import { runFailover, type Trouble, troubles } from "./failover.ts";
import { type RaceReport, racesPass, runRaces } from "./race.ts";
import { runStorm } from "./storm.ts";

interface Options {
  readonly provider: Runtime[];
  readonly seed: number;
  readonly commands: number;
  readonly creates: number;
  readonly races?: number;
  readonly failover?: number;
  readonly processes: number;
  readonly listLag?: number;
  readonly uneven?: boolean;
  readonly json?: boolean;
}

function chooseRuntimes(words: string): Runtime[] {
  return words.split(",").flatMap((word) => {
    const chosen = runtimes.filter((name) => word === "all" || name === word || name.startsWith(`${word}:`));
    if (chosen.length > 0) return chosen;
    throw new InvalidArgumentError(`The known ones are all, gcp, aws, ${runtimes.join(", ")}.`);
  });
}

function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number above zero.");
}

function describe({ runtime, seed, seconds, requests, faults, commands, creates, ...report }: Report): string {
  const line = (what: string, { calls, succeeded, unknown, errors }: Tally): string => {
    const codes = Object.entries(errors).map(
      ([code, one]) => `\n    ${one.count} ${code}, such as: ${one.firstMessage}`,
    );
    return `  ${what}: ${calls}, of which ${succeeded} succeeded and ${unknown} ended unknown${codes.join("")}`;
  };
  return [
    `${runtime}, seed ${seed}: ${faults} of ${requests} requests met a fault, in ${seconds} s`,
    line("Commands, faults alone", commands.faults),
    line("Commands, also aborted, client killed or machine replaced", commands.upset),
    line("Creates, faults alone", creates.faults),
    line("Creates, also aborted", creates.upset),
    line(`Jobs that echoed ${report.echoes.keystrokes.bytes} keystrokes`, report.echoes.keystrokes),
    line(`Connections that echoed ${report.echoes.tunnel.bytes} bytes`, report.echoes.tunnel),
    `  Sandboxes left as the last call ended: ${report.leftAtFirst}`,
    `  Sandboxes left in the end whose callers were told: ${report.leftAndTold}`,
    ...Object.entries(report.violations).flatMap(([kind, found]) => [
      `  ${kind}: ${found.length}`,
      ...found.slice(0, 10).map((one) => `    ${one}`),
    ]),
  ].join("\n");
}

function describeRaces({ runtime, races, sandboxesMade, split, ranTwice, leaked, errors }: RaceReport): string {
  const counts = `${split} ended on several sandboxes, ${ranTwice} ran the command twice, ${leaked} left a sandbox`;
  const summary = `${runtime}: of ${races} races with ${sandboxesMade} creates, ${counts}; ${errors.length} calls failed`;
  return [summary, ...errors.slice(0, 10)].join("\n  ");
}

const options: Options = new Command("npm run chaos --")
  .description("Runs commands and creates on an emulated cloud while a fifth of all requests meet a random fault.")
  .option("--provider <names>", `"all", "gcp", "aws", or of ${runtimes.join(", ")}`, chooseRuntimes, runtimes)
  .option("--seed <number>", "fixes the faults and the upsets, though not their timing", wholeNumber, 1)
  .option("--commands <number>", "for each runtime", wholeNumber, 10_000)
  .option("--creates <number>", "for each runtime", wholeNumber, 500)
  .option("--races <number>", "instead, race processes for a name and an idempotency key, with no faults", wholeNumber)
  .option("--processes <number>", "in each race", wholeNumber, 5)
  .option("--list-lag <ms>", "in a race, how long a new sandbox stays unlisted", wholeNumber)
  .option("--uneven", "give each sandbox a lag of its own, up to --list-lag")
  .option(
    "--failover <rounds>",
    "instead, create through a failover while one of its clouds is in trouble",
    wholeNumber,
  )
  .option("--json", "print one JSON report a line")
  .parse()
  .opts();

function conclude(report: object, text: string, passed: boolean): void {
  console.log(options.json ? JSON.stringify(report) : `${text}\n${passed ? "PASSED" : "FAILED"}`);
  if (!passed) process.exitCode = 1;
}

async function race(runtime: Runtime, races: number): Promise<void> {
  const report = await runRaces({
    runtime,
    races,
    processes: options.processes,
    lag: { ms: options.listLag ?? 0, uneven: options.uneven ?? false },
    onProgress(soFar) {
      if (soFar.races % 10 === 0) console.error(describeRaces(soFar));
    },
  });
  conclude(report, describeRaces(report), racesPass(report));
}

async function storm(runtime: Runtime): Promise<void> {
  const report = await runStorm({
    ...options,
    runtime,
    budgets: { requestMs: 15_000, readyMs: 60_000 },
    upsetEvery: 500,
    lingerMs: 120_000,
    onProgress({ commands, creates }) {
      if (commands % 500 === 0) console.error(`${runtime}: ${commands} commands, ${creates} creates`);
    },
  });
  conclude(report, describe(report), passes(report));
}

async function failOver(count: number): Promise<void> {
  const rounds = Array.from({ length: count }, (_, round) => troubles[round % troubles.length] as Trouble);
  const report = await runFailover({ seed: options.seed, rounds, lanes: 4 });
  const { asked, onFirstChoice, onSecondChoice, failed, violations } = report;
  const summary = `Of ${asked} sandboxes, ${onFirstChoice} were made by the first choice and ${onSecondChoice} by the second`;
  const failures = Object.entries(failed).map(([kind, times]) => `${times} failed with ${kind}`);
  conclude(report, [summary, ...failures, ...violations].join("\n  "), violations.length === 0);
}

if (options.failover) await failOver(options.failover);
else for (const runtime of options.provider) await (options.races ? race(runtime, options.races) : storm(runtime));
