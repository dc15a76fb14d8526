// Not published: the CLI shares these, so that it reads the environment exactly as selectProvider does.
import type { AwsOptions } from "@sandport/provider-aws";
import type { GcpOptions } from "@sandport/provider-gcp";
import type { KubernetesOptions } from "@sandport/provider-kubernetes";
import { variable } from "./environment.ts";

export { providerNames } from "./choice.ts";

export function gcpEnvironment(): GcpOptions {
  const token = variable("GCP_ACCESS_TOKEN");
  return {
    project: variable("GCP_PROJECT"),
    location: variable("GCP_LOCATION"),
    engine: variable("GCP_ENGINE"),
    endpoint: variable("GCP_ENDPOINT"),
    auth: token === undefined ? undefined : { getAccessToken: async () => token },
  };
}

export function awsEnvironment(): AwsOptions {
  return { region: variable("AWS_REGION"), endpoint: variable("AWS_ENDPOINT") };
}

export function kubernetesEnvironment(): Pick<KubernetesOptions, "context" | "namespace"> {
  return { context: variable("KUBERNETES_CONTEXT"), namespace: variable("KUBERNETES_NAMESPACE") };
}

/** What a provider that works goes without on this machine. */
export async function warningsFor(providerName: string): Promise<string[]> {
  return providerName === "local:namespaces" ? (await import("@sandport/provider-local")).namespacesWarnings() : [];
}
