import type { AwsOptions } from "@sandport/provider-aws";
import { type Emulator, type EmulatorOptions, parseEmulatorOptions } from "../bridge/emulator.ts";
import { Machines } from "../bridge/machines.ts";
import { startEmulator } from "../bridge/start-emulator.ts";
import { AWS_RUNTIMES, type AwsRuntime, AwsService } from "./service.ts";

export type AwsEmulator<R extends AwsRuntime = AwsRuntime> = Emulator<
  AwsOptions & { runtime: R } & (R extends "agent-runtime" ? { runtimeArn: string } : unknown)
>;

/** AWS Bedrock AgentCore on loopback, for `aws(emulator.options)`. */
export async function startAwsEmulator<const R extends AwsRuntime = "code-interpreter">(
  options?: EmulatorOptions<R>,
): Promise<AwsEmulator<R>> {
  return (await openAwsEmulator(options)).emulator;
}

/** With the service behind it, whose switches, keys and quotas a test may change. */
export async function openAwsEmulator<const R extends AwsRuntime = "code-interpreter">(
  options?: EmulatorOptions<R>,
): Promise<{ emulator: AwsEmulator<R>; service: AwsService }> {
  const { runtime = "code-interpreter", latencyMs, backing } = parseEmulatorOptions(options, AWS_RUNTIMES);
  const machines = new Machines(backing);
  machines.requirePorts();
  const service = new AwsService(runtime, machines);
  return { emulator: (await startEmulator(service, { latencyMs })) as AwsEmulator<R>, service };
}

/** The variables that point `selectProvider` at the emulator. */
export async function awsEmulatorEnv({ url, options }: AwsEmulator): Promise<Record<string, string>> {
  const { runtime, region = "", credentials } = options;
  const keys = typeof credentials === "function" ? await credentials() : credentials;
  return {
    SANDPORT_PROVIDER: `aws:${runtime}`,
    SANDPORT_AWS_ENDPOINT: url,
    SANDPORT_AWS_REGION: region,
    SANDPORT_AWS_RUNTIME_ARN: "runtimeArn" in options ? String(options.runtimeArn) : "",
    AWS_ACCESS_KEY_ID: keys?.accessKeyId ?? "",
    AWS_SECRET_ACCESS_KEY: keys?.secretAccessKey ?? "",
  };
}
