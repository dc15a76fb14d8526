import type { SandboxProvider } from "@sandport/core";
import type { AwsOptions } from "@sandport/provider-aws";
import type { GcpOptions } from "@sandport/provider-gcp";
import type { Runtime } from "./choice.ts";
import { layered, variable } from "./environment.ts";
import { awsEnvironment, gcpEnvironment } from "./settings.ts";

export type GcpSettings = GcpOptions & { template?: string | undefined; image?: string | undefined };
export type AwsSettings = AwsOptions & { interpreter?: string | undefined; runtimeArn?: string | undefined };

// The factories' overloads need the runtime at compile time. They check the same combinations when they are called.
type Factory<Settings> = (options: Settings & { runtime: string }) => SandboxProvider;

export async function openGcp(runtime: Runtime<"gcp"> = "shell", given: GcpSettings = {}): Promise<SandboxProvider> {
  const { gcp } = await import("@sandport/provider-gcp");
  const environment: GcpSettings = {
    ...gcpEnvironment(),
    // These two exclude each other, so an option for either overrides both variables.
    template: given.image === undefined ? variable("GCP_TEMPLATE") : undefined,
    image: given.template === undefined && runtime !== "shell" ? variable("GCP_IMAGE") : undefined,
  };
  return (gcp as Factory<GcpSettings>)({ ...layered(environment, given), runtime });
}

export async function openAws(
  runtime: Runtime<"aws"> = "code-interpreter",
  given: AwsSettings = {},
): Promise<SandboxProvider> {
  const { aws } = await import("@sandport/provider-aws");
  const callsPerSecond = variable("AWS_CALLS_PER_SECOND");
  const environment: AwsSettings = {
    callsPerSecond: callsPerSecond === undefined ? undefined : Number(callsPerSecond),
    ...awsEnvironment(),
    interpreter: runtime === "code-interpreter" ? variable("AWS_INTERPRETER") : undefined,
    runtimeArn: runtime === "agent-runtime" ? variable("AWS_RUNTIME_ARN") : undefined,
  };
  return (aws as Factory<AwsSettings>)({ ...layered(environment, given), runtime });
}
