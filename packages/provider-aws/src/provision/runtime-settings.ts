import type {
  CreateAgentRuntimeRequest,
  GetAgentRuntimeResponse,
  NetworkConfiguration,
  UpdateAgentRuntimeRequest,
} from "@aws-sdk/client-bedrock-agentcore-control";
import type { ProvisionAwsOptions } from "./options.ts";
import { DESCRIPTION } from "./resource.ts";

/** In the range that AWS allows. By default the agent would take 8080, which users' servers want. */
const AGENT_PORT = 11_080;
const ON_AGENT_PORT = {
  protocolConfiguration: { serverProtocol: "HTTP", port: AGENT_PORT },
  environmentVariables: { SANDPORT_AGENT_PORT: String(AGENT_PORT) },
} as const;

export function newSettings(name: string, { image, roleArn }: ProvisionAwsOptions): CreateAgentRuntimeRequest {
  return {
    agentRuntimeName: name,
    description: DESCRIPTION,
    roleArn,
    agentRuntimeArtifact: { containerConfiguration: { containerUri: image } },
    networkConfiguration: { networkMode: "PUBLIC" },
    ...ON_AGENT_PORT,
    // The agent keeps its machine until ttlMs. After that, the sooner it goes the less it costs.
    lifecycleConfiguration: { idleRuntimeSessionTimeout: 60, maxLifetime: 28_800 },
  };
}

export function fits(runtime: GetAgentRuntimeResponse, { image, roleArn }: ProvisionAwsOptions): boolean {
  return (
    runtime.status === "READY" &&
    runtime.metadataConfiguration?.requireMMDSV2 === true &&
    (!roleArn || runtime.roleArn === roleArn) &&
    (!image || runtime.agentRuntimeArtifact?.containerConfiguration?.containerUri === image)
  );
}

/** An update replaces the whole configuration, so it has to hold all that is to stay. */
export function updatedSettings(
  runtime: GetAgentRuntimeResponse,
  options: ProvisionAwsOptions,
): UpdateAgentRuntimeRequest {
  const { image, roleArn = runtime.roleArn } = options;
  const { protocolConfiguration: protocol, environmentVariables: variables } = runtime;
  const isOnDefaultPort = (protocol?.port ?? 8080) === 8080 && variables?.SANDPORT_AGENT_PORT === undefined;
  return {
    ...runtime,
    roleArn,
    agentRuntimeArtifact: image ? { containerConfiguration: { containerUri: image } } : runtime.agentRuntimeArtifact,
    networkConfiguration: runtime.networkConfiguration && writable(runtime.networkConfiguration),
    metadataConfiguration: { requireMMDSV2: true },
    ...(isOnDefaultPort && {
      protocolConfiguration: { ...protocol, ...ON_AGENT_PORT.protocolConfiguration },
      environmentVariables: { ...variables, ...ON_AGENT_PORT.environmentVariables },
    }),
  };
}

/** AWS reports `requireServiceS3Endpoint`, and refuses an update that holds it. */
function writable(network: NetworkConfiguration): NetworkConfiguration {
  const { networkModeConfig: vpc } = network;
  return { ...network, networkModeConfig: vpc && { ...vpc, requireServiceS3Endpoint: undefined } };
}
