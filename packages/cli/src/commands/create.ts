import { Command } from "commander";
import { examples } from "../help.ts";
import type { Invocation } from "../invocation.ts";
import { type CreateFlags, planFrom, withCreateFlags } from "../sandboxes/create-flags.ts";
import { acceptingAnyOption, prepare, upload } from "../sandboxes/set-up.ts";
import { shellWord } from "../terminal/format.ts";

interface Flags extends CreateFlags {
  name?: string;
  ifMissing?: boolean;
  json?: boolean;
}

export function createCommand(cli: Invocation): Command {
  const command = new Command("create")
    .description("Make a sandbox that lasts, and print its id")
    .usage("[options] [name] [-- command...]")
    .argument("[name]", "what to call it")
    .argument("[command...]", 'a workload to start in it, after "--"')
    .option("--name <name>", "the same as the argument")
    .option("--if-missing", "if the name is taken, print that sandbox's id and change nothing");
  return withCreateFlags(command, "15m")
    .option("--json", "print the id, ref, workdir and expiry as JSON")
    .addHelpText(
      "after",
      examples(
        "create dev --ttl 2h --idle 20m --upload . --gitignore",
        "create dev --provider gcp --from dev --from-provider local",
        "create web -p 8000 -- python3 -m http.server 8000",
      ),
    )
    .action((_name: unknown, _command: unknown, flags: Flags) => create(cli, command.args, flags));
}

async function create(cli: Invocation, operands: string[], flags: Flags): Promise<void> {
  const dashes = cli.args.indexOf("--");
  const workload = dashes < 0 ? [] : cli.args.slice(dashes + 1);
  const names = [
    ...operands.slice(0, operands.length - workload.length),
    ...(flags.name === undefined ? [] : [flags.name]),
  ];
  if (names.length > 1) throw new Error('Give one name. A command goes after "--": sandport create NAME -- COMMAND');
  const [name] = names;
  if (flags.ifMissing && name === undefined) throw new Error("--if-missing needs a name.");

  const plan = await planFrom(cli, flags);
  if (workload.length > 0) plan.options.workload = { command: workload };
  // The workload must find its files there.
  const uploadsFirst = workload.length > 0 && plan.uploads.length > 0;
  if (uploadsFirst) plan.options.onCreate = (sandbox) => upload(cli, sandbox, plan, cli.signal);
  const provider = await cli.provider();
  cli.terminal.status(`Starting a sandbox on ${provider.name}`);
  const key = name === undefined ? { ref: undefined } : { name };
  const { sandbox, created } = await acceptingAnyOption(provider).getOrCreate(key, {
    ...plan.options,
    signal: cli.signal,
  });
  if (created) await prepare(cli, sandbox, uploadsFirst ? { ...plan, uploads: [] } : plan, cli.signal);
  else if (!flags.ifMissing) {
    throw new Error(
      `The name "${name}" is taken. Add --if-missing to use that sandbox, or remove it: sandport rm ${shellWord(name ?? "")}`,
    );
  }
  const { id, ref, workdir, expiresAt } = sandbox;
  if (flags.json) cli.terminal.json({ id, name, provider: provider.name, ref, workdir, expiresAt, created });
  else cli.terminal.print(id);
}
