import { inspect } from "node:util";
import { SandboxError } from "@sandport/core";

/** As in docker and timeout(1). */
export const EXIT = { timedOut: 124, failure: 125, commandNotFound: 127 } as const;

/** The library's messages name its options; people at a terminal typed these. */
const FLAGS: Record<string, string> = {
  cpus: "--cpus",
  cwd: "--workdir",
  egress: "--egress",
  env: "--env",
  exclude: "--exclude",
  from: "--from",
  idleTimeoutMs: "--idle",
  image: "--image",
  labels: "--label",
  memoryMb: "--memory",
  mounts: "--mount",
  ports: "--port",
  requireIsolation: "--isolation",
  roleArn: "--role",
  runtimeArn: "SANDPORT_AWS_RUNTIME_ARN",
  scope: "--scope",
  secrets: "--secret",
  snapshot: "--snapshot",
  maxOutputChars: "--max-output",
  template: "SANDPORT_GCP_TEMPLATE",
  terminal: "--tty",
  timeoutMs: "--timeout",
  ttlMs: "--ttl",
};

export function exitCodeFor(error: unknown): number {
  return SandboxError.is(error, "COMMAND_NOT_FOUND") ? EXIT.commandNotFound : EXIT.failure;
}

export function describeError(error: unknown, debug = false): string {
  if (debug) return inspect(error, { depth: 5 });
  if (!SandboxError.is(error)) return error instanceof Error ? error.message : String(error);
  const message = error.message
    .replace(" Call resume() on it first.", "")
    .replace("name must name a Linux signal", "--signal must name a Linux signal")
    .replace(/^id must/, "A job's id must")
    .replace(/^ttlMs must/, "The duration must")
    .replace(/^(\w+)\(\) needs/, '"$1" needs')
    .replace("Give another hostPort, or none for a free one.", "Give HOST_PORT:PORT, or 0:PORT for a free one.")
    .replace("create({ from: sandbox })", "--from")
    .replace("a longer ttlMs", "a longer options.ttlMs")
    .replace("the name option", "--provider")
    .replace("Pass options.region, set", "Set")
    .replace("cpus and memoryMb", "options.cpus and options.memoryMb")
    .replace(/\boptions\.secrets\.(\w+)(\.value|\.domains\.\d+)?/, "--secret $1")
    // On Google Cloud the image belongs to the provider, not to one sandbox.
    .replace("options.image or options.template", "SANDPORT_GCP_IMAGE or options.template")
    .replace(/\boptions\.(\w+)(?:\.\d+\b)?/g, (whole, name: string) => FLAGS[name] ?? whole);
  return [message, remedyFor(error)].filter(Boolean).join(" ");
}

function remedyFor({ code, sandboxId = "SANDBOX" }: SandboxError): string | undefined {
  if (code === "PROVIDER_UNAVAILABLE") return '"sandport doctor" shows what works here.';
  if (code === "SANDBOX_GONE") return 'Make another with "sandport create"; --ttl sets how long it lives.';
  if (code === "SANDBOX_PAUSED") return `Let it go on with: sandport resume ${sandboxId}`;
  if (code === "JOB_NOT_FOUND") return `See what there is with: sandport jobs --all ${sandboxId}`;
  if (code === "COMMAND_NOT_FOUND") return "For pipes and other shell syntax, use: sh -c 'SCRIPT'";
  return undefined;
}
