import { Command } from "commander";
import { examineProviders, type Finding } from "../doctor/examine.ts";
import { EXIT } from "../failure.ts";
import { examples } from "../help.ts";
import type { Invocation } from "../invocation.ts";
import { printable, wrap } from "../terminal/format.ts";
import { paint } from "../terminal/terminal.ts";

interface Flags {
  try?: boolean;
  json?: boolean;
}

const MARKS = { ready: ["green", "✓"], unchecked: ["yellow", "?"], unavailable: ["red", "✗"] } as const;

export function doctorCommand(cli: Invocation): Command {
  return new Command("doctor")
    .description("Show which providers work here, and what the others need")
    .option("--try", "also make a sandbox on each and run a command; may pull an image or cost money")
    .option("--json", "print JSON")
    .addHelpText("after", examples("doctor", "doctor --provider gcp --try"))
    .action((flags: Flags) => doctor(cli, flags));
}

async function doctor(cli: Invocation, flags: Flags): Promise<void> {
  cli.terminal.status("Checking the providers");
  const findings = await examineProviders(cli, flags.try === true);
  cli.signal.throwIfAborted();
  const usable = findings.find(({ selected, status }) => selected && status !== "unavailable");
  if (!usable) cli.exitCode = EXIT.failure;
  if (flags.json) return cli.terminal.json(findings);

  for (const finding of findings) cli.terminal.print(describe(finding));
  const flag = cli.providerFlag === undefined ? "" : ` --provider ${cli.providerFlag}`;
  cli.terminal.print(
    usable
      ? `\nCommands use ${usable.provider}. Try: sandport run${flag} -- echo hello`
      : "\nThe selected provider does not work. Mend it, or choose another with --provider or SANDPORT_PROVIDER.",
  );
}

function describe({ provider, status, problem, isolation, capabilities = [], warnings = [] }: Finding): string {
  const [colour, mark] = MARKS[status];
  const abilities =
    isolation && `Isolation: ${isolation}. Capabilities: ${capabilities.join(", ") || "only the basic ones"}.`;
  const details = [abilities, problem, ...warnings].flatMap((text) =>
    text ? wrap(printable(text, "\n"), (process.stdout.columns || 120) - 4) : [],
  );
  return [`${paint(colour, mark, process.stdout)} ${provider}`, ...details.map((line) => `    ${line}`)].join("\n");
}
