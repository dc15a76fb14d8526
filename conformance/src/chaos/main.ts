import { Command, InvalidArgumentError } from "commander";
import { passes, type Report, type Tally } from "./audit.ts";
import { type Runtime, runtimes } from "./cloud.ts";
import { runStorm } from "./storm.ts";

interface Options {
  readonly provider: Runtime[];
  readonly seed: number;
  readonly commands: number;
  readonly creates: number;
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
    `  Sandboxes left whose callers were told: ${report.leftAndTold}`,
    ...Object.entries(report.violations).flatMap(([kind, found]) => [
      `  ${kind}: ${found.length}`,
      ...found.slice(0, 10).map((one) => `    ${one}`),
    ]),
  ].join("\n");
}

const options: Options = new Command("npm run chaos --")
  .description("Runs commands and creates on an emulated cloud while a fifth of all requests meet a random fault.")
  .option("--provider <names>", `"all", "gcp", "aws", or of ${runtimes.join(", ")}`, chooseRuntimes, runtimes)
  .option("--seed <number>", "fixes the faults and the upsets, though not their timing", wholeNumber, 1)
  .option("--commands <number>", "for each runtime", wholeNumber, 10_000)
  .option("--creates <number>", "for each runtime", wholeNumber, 500)
  .option("--json", "print one JSON report a line")
  .parse()
  .opts();

for (const runtime of options.provider) {
  const report = await runStorm({
    ...options,
    runtime,
    budgets: { requestMs: 15_000, readyMs: 60_000 },
    upsetEvery: 500,
    onProgress({ commands, creates }) {
      if (commands % 500 === 0) console.error(`${runtime}: ${commands} commands, ${creates} creates`);
    },
  });
  console.log(options.json ? JSON.stringify(report) : `${describe(report)}\n${passes(report) ? "PASSED" : "FAILED"}`);
  if (!passes(report)) process.exitCode = 1;
}
