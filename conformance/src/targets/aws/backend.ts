import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ProviderOptions, SandboxProvider } from "@sandport/core";
import {
  type AwsEmulator,
  type AwsRuntime,
  type AwsService,
  type AwsSwitches,
  openAwsEmulator,
} from "@sandport/emulators/internal";
import { type AwsOptions, aws } from "@sandport/provider-aws";
import { local } from "@sandport/provider-local";
import type { Backend } from "../../suite/backend.ts";

/** A column is about a hundred providers on one account, so its quota is raised, as a real account's can be. */
const RAISED_CALLS_PER_SECOND = 10_000;

export interface AwsBackend extends Backend {
  readonly emulator: AwsEmulator;
  readonly service: AwsService;
  provider(options: AwsOptions): SandboxProvider;
}

const awsFrom = aws as (options: object) => SandboxProvider;

export async function openEmulated(
  runtime: AwsRuntime,
  switches: Partial<AwsSwitches> = {},
  given?: SandboxProvider,
): Promise<AwsBackend> {
  const home = await mkdtemp(join(tmpdir(), "sandport-"));
  const backing = given ?? local({ home });
  const { emulator, service } = await openAwsEmulator({ runtime, backing });
  Object.assign(service.account.switches, switches);
  service.account.quotas.interpreterCallsPerSecond = RAISED_CALLS_PER_SECOND;
  service.account.quotas.runtimeCallsPerSecond = RAISED_CALLS_PER_SECOND;
  const options = { ...emulator.options, callsPerSecond: RAISED_CALLS_PER_SECOND };
  return {
    emulator,
    service,
    provider: (common) => awsFrom({ ...options, ...common }),
    child: { module: "@sandport/provider-aws", export: "aws", options },
    async close() {
      await emulator.close();
      await backing.close();
      await rm(home, { recursive: true, force: true });
    },
  };
}

/** Region and credentials come from the AWS SDK's own chains. */
export async function openLive(runtime: AwsRuntime): Promise<Backend> {
  const setting = (name: string): string | undefined => process.env[`SANDPORT_AWS_${name}`] || undefined;
  const where =
    runtime === "agent-runtime" ? { runtimeArn: setting("RUNTIME_ARN") } : { interpreter: setting("INTERPRETER") };
  const options = { runtime, region: setting("REGION"), endpoint: setting("ENDPOINT"), ...where };
  return {
    provider: (common: ProviderOptions) => awsFrom({ ...options, ...common }),
    child: { module: "@sandport/provider-aws", export: "aws", options },
  };
}
