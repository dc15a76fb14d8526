import { awsEnvironment, gcpEnvironment } from "@sandport/auto/settings";
import { Command, Option } from "commander";
import { examples } from "../help.ts";
import { parseCpus, parseMemory } from "../input/quantities.ts";
import type { Invocation } from "../invocation.ts";
import { type Change, changeTable } from "../terminal/changes.ts";
import { exportLines } from "../terminal/format.ts";

interface Flags {
  dryRun?: boolean;
  destroy?: boolean;
  json?: boolean;
}

interface GcpFlags extends Flags {
  project?: string;
  location?: string;
  engine?: string;
  image?: string;
  cpus?: number;
  memory?: number;
  egress?: "deny" | "allow";
}

interface AwsFlags extends Flags {
  region?: string;
  name?: string;
  image?: string;
  role?: string;
}

const GCP_EXAMPLES = ["provision gcp --project my-project", "provision gcp --destroy --dry-run"];
const AWS_EXAMPLES = ['provision aws --image "$ECR_IMAGE" --role "$ROLE_ARN"', "provision aws --destroy"];

export function provisionCommand(cli: Invocation): Command {
  const gcp = new Command("gcp")
    .description("Make the engine and a template now, so that the first create is quick")
    .option("--project <id>", "default: SANDPORT_GCP_PROJECT, else that of your credentials")
    .option("--location <region>", "default: SANDPORT_GCP_LOCATION, else us-central1")
    .option("--engine <id>", "use this engine instead of making one")
    .option("--image <image>", 'an image built from "sandport agent" (default: Google\'s own)')
    .option("--cpus <number>", "the template's processors", parseCpus)
    .option("-m, --memory <size>", "the template's memory, such as 4g", parseMemory)
    .addOption(new Option("--egress <rule>", "outbound network").choices(["deny", "allow"]))
    .addHelpText("after", examples(...GCP_EXAMPLES))
    .action((flags: GcpFlags) => onGcp(cli, flags));
  const aws = new Command("aws")
    .description("Make or update an AgentCore runtime with the agent in it")
    .option("--image <uri>", 'an arm64 image in ECR, built from "sandport agent"')
    .option("--role <arn>", "the runtime's execution role")
    .option("--name <name>", "the runtime's name (default: sandport)")
    .option("--region <region>", "default: SANDPORT_AWS_REGION, else that of the AWS SDK")
    .addHelpText("after", examples(...AWS_EXAMPLES))
    .action((flags: AwsFlags) => onAws(cli, flags));
  return new Command("provision")
    .description("Make what a cloud provider needs; safe to repeat")
    .addCommand(withSharedFlags(gcp))
    .addCommand(withSharedFlags(aws))
    .addHelpText("after", examples(...GCP_EXAMPLES, ...AWS_EXAMPLES));
}

function withSharedFlags(command: Command): Command {
  return command
    .option("--destroy", "remove what this command makes")
    .option("--dry-run", "only say what would be done")
    .option("--json", "print JSON");
}

async function onGcp(cli: Invocation, flags: GcpFlags): Promise<void> {
  const { destroyGcp, provisionGcp } = await import("@sandport/provider-gcp/provision");
  const { project, location, engine, image, cpus, memory, egress, dryRun, destroy } = flags;
  const ambient = gcpEnvironment();
  const runtime = image === undefined ? "shell" : "agent";
  const target = {
    ...ambient,
    ...cli.providerOptions,
    project: project ?? ambient.project,
    location: location ?? ambient.location,
    engine: engine ?? ambient.engine,
    runtime,
    image,
  } as const;
  const options = { dryRun, signal: cli.signal };
  cli.terminal.status("Asking Google Cloud");
  const changes = await (destroy
    ? destroyGcp(target, options)
    : provisionGcp(target, { ...options, cpus, memoryMb: memory, egress }));
  report(cli, flags, changes, {
    SANDPORT_PROVIDER: `gcp:${runtime}`,
    SANDPORT_GCP_ENGINE: changes.find(({ kind }) => kind === "engine")?.name ?? "",
    ...(image && { SANDPORT_GCP_IMAGE: image }),
  });
}

async function onAws(cli: Invocation, flags: AwsFlags): Promise<void> {
  const { provisionAws } = await import("@sandport/provider-aws/provision");
  const { name, image, role: roleArn, dryRun, destroy } = flags;
  const { endpoint, region } = awsEnvironment();
  const connection = { endpoint, region: flags.region ?? region, onEvent: cli.providerOptions.onEvent };
  cli.terminal.status("Asking AWS");
  const { action, runtimeArn, ...runtime } = await provisionAws({
    ...connection,
    name,
    image,
    roleArn,
    dryRun,
    destroy,
    signal: cli.signal,
  });
  const change: Change = {
    action: action === "none" ? "keep" : action,
    kind: "runtime",
    name: runtimeArn ?? runtime.name,
  };
  report(cli, flags, destroy && action === "none" ? [] : [change], {
    SANDPORT_PROVIDER: "aws:agent-runtime",
    SANDPORT_AWS_RUNTIME_ARN: runtimeArn ?? "",
  });
}

function report({ terminal }: Invocation, flags: Flags, changes: Change[], variables: Record<string, string>): void {
  const env = flags.dryRun || flags.destroy ? undefined : variables;
  if (flags.json) {
    terminal.json({ changes, env });
  } else {
    terminal.print(changeTable(changes, flags.dryRun));
    if (env) terminal.print(`\nTo use it:\n${exportLines(env)}`);
  }
}
