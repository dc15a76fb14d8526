import { once } from "node:events";
import type { Emulator, EmulatorOptions } from "@sandport/emulators";
import { Argument, Command } from "commander";
import { examples } from "../help.ts";
import { parseAge } from "../input/quantities.ts";
import type { Invocation } from "../invocation.ts";
import { exportLines } from "../terminal/format.ts";

/** Keeps the sandboxes behind an emulator out of the user's own listings. */
const BACKING_SCOPE = "sandport-emulator";

interface Flags {
  runtime?: string;
  latency?: number;
  json?: boolean;
}

interface Served {
  emulator: Emulator<unknown>;
  /** The empty ones switch off settings that are meant for the real cloud. */
  env: Record<string, string>;
}

export function emulateCommand(cli: Invocation): Command {
  return new Command("emulate")
    .description("Serve a cloud's emulator until Ctrl-C, and print the variables that point an app at it")
    .addArgument(new Argument("<cloud>").choices(["gcp", "aws"]))
    .option("--runtime <runtime>", "gcp: shell, agent or plain-agent; aws: code-interpreter or agent-runtime")
    .option("--latency <duration>", "add this to every request, such as 80ms", parseAge)
    .option("--json", "print the variables as JSON")
    .addHelpText(
      "after",
      examples("emulate gcp > emulator.env", "emulate aws --runtime agent-runtime --provider local:docker"),
    )
    .action((cloud: "gcp" | "aws", flags: Flags) => emulate(cli, cloud, flags));
}

async function emulate(cli: Invocation, cloud: "gcp" | "aws", flags: Flags): Promise<void> {
  const { signal, terminal } = cli;
  // Not SANDPORT_PROVIDER, which may still name an earlier emulator.
  const backing = await cli.provider(cli.providerFlag ?? "local", BACKING_SCOPE);
  // Each emulator checks the runtime's name itself.
  const options = { runtime: flags.runtime as never, latencyMs: flags.latency, backing };
  const { emulator, env } = await (cloud === "gcp" ? serveGcp(options) : serveAws(options));
  try {
    terminal.print(flags.json ? JSON.stringify(env) : exportLines(env));
    terminal.note(`Emulating ${env.SANDPORT_PROVIDER} at ${emulator.url}, on ${backing.name}. Ctrl-C stops it.`);
    if (!signal.aborted) await once(signal, "abort");
  } finally {
    await emulator.close();
  }
}

async function serveGcp(options: EmulatorOptions<"shell" | "agent" | "plain-agent">): Promise<Served> {
  const { startGcpEmulator } = await import("@sandport/emulators");
  const { gcpEmulatorEnv } = await import("@sandport/emulators/internal");
  const emulator = await startGcpEmulator(options);
  return { emulator, env: { ...(await gcpEmulatorEnv(emulator)), SANDPORT_GCP_ENGINE: "", SANDPORT_GCP_TEMPLATE: "" } };
}

async function serveAws(options: EmulatorOptions<"code-interpreter" | "agent-runtime">): Promise<Served> {
  const { startAwsEmulator } = await import("@sandport/emulators");
  const { awsEmulatorEnv } = await import("@sandport/emulators/internal");
  const emulator = await startAwsEmulator(options);
  const unset = { SANDPORT_AWS_INTERPRETER: "", AWS_SESSION_TOKEN: "", AWS_PROFILE: "" };
  return { emulator, env: { ...(await awsEmulatorEnv(emulator)), ...unset } };
}
