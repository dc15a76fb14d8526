import { Command, InvalidArgumentError, Option } from "commander";

export interface Options {
  readonly provider?: string[];
  readonly only?: string[];
  readonly first?: boolean;
  readonly whole?: boolean;
  readonly variants?: boolean;
  readonly json?: boolean;
  readonly live?: boolean;
  readonly testVm?: boolean;
  readonly image?: string;
  readonly budgets?: Record<string, number>;
  readonly concurrency?: number;
  readonly patience?: number;
  readonly rate?: number;
}

/** The rate is under each cloud's default quota, which the suite's many providers share. */
export const LIVE_DEFAULTS = { concurrency: 2, patience: 3, rate: 15 } as const;

const list = (value: string, earlier: string[] = []): string[] => [...earlier, ...value.split(",")];

function count(value: string): number {
  if (!/^[1-9]\d{0,2}$/.test(value)) throw new InvalidArgumentError("Give a whole number from 1 to 999.");
  return Number(value);
}

function budgets(value: string, earlier: Record<string, number> = {}): Record<string, number> {
  const pairs = value.split(",").map((pair) => {
    const [, name, ms] = /^\s*(\w+)=([1-9]\d*)\s*$/.exec(pair) ?? [];
    if (!name) throw new InvalidArgumentError('Give milliseconds by name, such as "readyMs=300000,requestMs=60000".');
    return [name, Number(ms)];
  });
  return { ...earlier, ...Object.fromEntries(pairs) };
}

export const program = new Command("npm run conformance --")
  .description("Checks providers against docs/contract.md.")
  .option("--provider <names>", 'such as "local" (the default), "gcp", "aws:agent-runtime,local:docker" or "all"', list)
  .option("--only <lines>", 'contract lines and groups, such as "D3,K2" or "F"', list)
  .option("--first", "of the common cases, only the first of each line")
  .addOption(
    new Option("--whole", "every case of a line, even in a column that takes only the first").conflicts("first"),
  )
  .option("--variants", "also the partial columns: other shells, users and emulator settings")
  .option("--json", "print the report as JSON")
  .option("--live", "use your real cloud account, or a real microVM, in place of the emulator or stand-in")
  .addOption(
    new Option("--test-vm", "run local:microsandbox on real microVMs, inside an emulated machine").conflicts([
      "provider",
      "variants",
      "live",
      "budgets",
      "concurrency",
    ]),
  )
  .option("--image <reference>", "with --live: the image of every sandbox")
  .option("--budgets <pairs>", 'the providers\' budgets, such as "readyMs=300000,requestMs=60000"', budgets)
  .option("--concurrency <cases>", `how many run at once (8, or ${LIVE_DEFAULTS.concurrency} with --live)`, count)
  .option(
    "--patience <factor>",
    `stretches the suite's time limits (${LIVE_DEFAULTS.patience} with --live, 5 with --test-vm)`,
    count,
  )
  .option("--rate <calls>", `with --live: the most calls to a cloud in a second (${LIVE_DEFAULTS.rate})`, count);
