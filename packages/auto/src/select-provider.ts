import { type ProviderOptions, SandboxError, type SandboxProvider } from "@sandport/core";
import type { KubernetesOptions } from "@sandport/provider-kubernetes";
import { parseChoice } from "./choice.ts";
import { type AwsSettings, type GcpSettings, openAws, openGcp } from "./clouds.ts";
import { layered, variable } from "./environment.ts";
import { openKubernetes } from "./kubernetes.ts";
import { type LocalSettings, openLocal } from "./local.ts";

export interface SelectProviderOptions extends ProviderOptions {
  /** A provider ("gcp"), or a provider and its runtime ("local:docker"). Default SANDPORT_PROVIDER, else "local". */
  name?: string | undefined;
  /** Each of these counts only when its provider is the one chosen. */
  local?: LocalSettings | undefined;
  gcp?: GcpSettings | undefined;
  aws?: AwsSettings | undefined;
  kubernetes?: KubernetesOptions | undefined;
}

/**
 * The provider that `name` names, else SANDPORT_PROVIDER, else "local". Loads only that one. Settings not given here
 * come from the environment: SANDPORT_GCP_ENGINE, SANDPORT_AWS_RUNTIME_ARN and so on.
 */
export async function selectProvider(options: SelectProviderOptions = {}): Promise<SandboxProvider> {
  if (typeof options !== "object" || options === null) {
    const message = 'options must be an object, such as { name: "local:docker" }.';
    throw new SandboxError("INVALID_INPUT", message, { effect: "none" });
  }
  const fromEnvironment = variable("PROVIDER");
  const name = options.name ?? fromEnvironment ?? "local";
  try {
    return await open(name, options);
  } catch (error) {
    if (!SandboxError.is(error)) throw error;
    const chooser = options.name !== undefined ? "the name option" : fromEnvironment ? "SANDPORT_PROVIDER" : "default";
    const message = `Cannot use the provider ${JSON.stringify(name)}, chosen by ${chooser}. ${error.message}`;
    throw new SandboxError(error.code, message, { effect: "none", retryable: error.retryable, cause: error.cause });
  }
}

function open(name: string, options: SelectProviderOptions): Promise<SandboxProvider> {
  const { name: _, local, gcp, aws, kubernetes, ...common } = options;
  const choice = parseChoice(name);
  const settings = layered<ProviderOptions>(
    { scope: variable("SCOPE") },
    common,
    { local, gcp, aws, kubernetes }[choice.family],
  );
  // An emulator's options carry their runtime, which is harmless as long as it is the one chosen.
  const { runtime = choice.runtime } = settings as { runtime?: string };
  if (runtime !== choice.runtime) {
    if (choice.runtime === undefined) return open(`${name}:${runtime}`, options);
    const message = `options.${choice.family}.runtime names another runtime. Remove it, or choose that one.`;
    throw new SandboxError("INVALID_INPUT", message, { effect: "none" });
  }
  switch (choice.family) {
    case "local":
      return openLocal(choice.runtime, settings);
    case "gcp":
      return openGcp(choice.runtime, settings);
    case "aws":
      return openAws(choice.runtime, settings);
    case "kubernetes":
      return openKubernetes(settings);
  }
}
