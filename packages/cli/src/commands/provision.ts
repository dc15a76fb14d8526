import { awsEnvironment, gcpEnvironment, kubernetesEnvironment } from "@sandport/auto/settings";
import { Command, InvalidArgumentError, Option } from "commander";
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
  runtime: "agent-runtime" | "code-interpreter";
  region?: string;
  name?: string;
  image?: string;
  role?: string;
}

interface KubernetesFlags extends Flags {
  namespace?: string;
  context?: string;
  serviceAccount?: { namespace: string; name: string };
  print?: boolean;
}

const GCP_EXAMPLES = ["provision gcp --project my-project", "provision gcp --destroy --dry-run"];
const AWS_EXAMPLES = [
  'provision aws --image "$ECR_IMAGE" --role "$ROLE_ARN"',
  "provision aws --runtime code-interpreter",
  "provision aws --destroy",
];
const KUBERNETES_EXAMPLES = [
  "provision kubernetes",
  "provision kubernetes --service-account apps/backend --print | kubectl apply -f -",
];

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
    .description("Make or update an AgentCore runtime with the agent in it, or a code interpreter with internet access")
    .addOption(
      new Option("--runtime <runtime>", "what to make")
        .choices(["agent-runtime", "code-interpreter"])
        .default("agent-runtime"),
    )
    .option("--image <uri>", 'an arm64 image in ECR, built from "sandport agent"')
    .option("--role <arn>", "its execution role; an interpreter needs none")
    .option("--name <name>", "its name (default: sandport)")
    .option("--region <region>", "default: SANDPORT_AWS_REGION, else that of the AWS SDK")
    .addHelpText("after", examples(...AWS_EXAMPLES))
    .action((flags: AwsFlags) => onAws(cli, flags));
  const kubernetes = new Command("kubernetes")
    .description("Make a namespace for sandboxes, and the smallest Role that they need")
    .option("--namespace <name>", "default: SANDPORT_KUBERNETES_NAMESPACE, else sandport")
    .option("--context <name>", "default: SANDPORT_KUBERNETES_CONTEXT, else the kubeconfig's current one")
    .option(
      "--service-account <namespace/name>",
      "grant the Role to this one (default: a new one)",
      parseServiceAccount,
    )
    .addOption(new Option("--print", "print the objects for kubectl, and ask no cluster").conflicts("destroy"))
    .addHelpText("after", examples(...KUBERNETES_EXAMPLES))
    .action((flags: KubernetesFlags) => onKubernetes(cli, flags));
  return new Command("provision")
    .description("Make what a cloud provider needs; safe to repeat")
    .addCommand(withSharedFlags(gcp))
    .addCommand(withSharedFlags(aws))
    .addCommand(withSharedFlags(kubernetes))
    .addHelpText("after", examples(...GCP_EXAMPLES, ...AWS_EXAMPLES, ...KUBERNETES_EXAMPLES));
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
  const { runtime, name, image, role: roleArn, dryRun, destroy } = flags;
  const { endpoint, region } = awsEnvironment();
  const connection = { endpoint, region: flags.region ?? region, onEvent: cli.providerOptions.onEvent };
  cli.terminal.status("Asking AWS");
  const { action, arn, ...resource } = await provisionAws({
    ...connection,
    runtime,
    name,
    image,
    roleArn,
    dryRun,
    destroy,
    signal: cli.signal,
  });
  const isInterpreter = runtime === "code-interpreter";
  const change: Change = {
    action: action === "none" ? "keep" : action,
    kind: isInterpreter ? "interpreter" : "runtime",
    name: arn ?? resource.name,
  };
  report(cli, flags, destroy && action === "none" ? [] : [change], {
    SANDPORT_PROVIDER: `aws:${runtime}`,
    [isInterpreter ? "SANDPORT_AWS_INTERPRETER" : "SANDPORT_AWS_RUNTIME_ARN"]: arn ?? "",
  });
}

function parseServiceAccount(text: string): KubernetesFlags["serviceAccount"] {
  const [, namespace, name] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
  if (namespace && name) return { namespace, name };
  throw new InvalidArgumentError("It must be a namespace and a name, such as apps/backend.");
}

async function onKubernetes(cli: Invocation, flags: KubernetesFlags): Promise<void> {
  const { manifestsFor, provisionKubernetes } = await import("@sandport/provider-kubernetes/provision");
  const ambient = kubernetesEnvironment();
  const { namespace = ambient.namespace ?? "sandport", context = ambient.context, serviceAccount } = flags;
  const target = { namespace, context, serviceAccount };
  if (flags.print) return cli.terminal.json({ apiVersion: "v1", kind: "List", items: manifestsFor(target) });
  cli.terminal.status("Asking Kubernetes");
  const changes = await provisionKubernetes(target, {
    destroy: flags.destroy,
    dryRun: flags.dryRun,
    signal: cli.signal,
  });
  report(cli, flags, changes, {
    SANDPORT_PROVIDER: "kubernetes",
    SANDPORT_KUBERNETES_NAMESPACE: namespace,
    ...(context && { SANDPORT_KUBERNETES_CONTEXT: context }),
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
