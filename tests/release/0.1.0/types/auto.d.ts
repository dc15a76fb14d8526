import { D as ProviderOptions } from "./sandbox-Bso2xHqF.js";
import { n as SandboxProvider } from "./sandbox-provider-DoM6EhLF.js";
import { t as AwsOptions } from "./options-B5GcyDkO.js";
import { t as GcpOptions } from "./options-D2-Ab2RC.js";
import { t as LocalOptions } from "./local-D0LzNvJB.js";

//#region packages/auto/src/clouds.d.ts
type GcpSettings = GcpOptions & {
  template?: string | undefined;
  image?: string | undefined;
};
type AwsSettings = AwsOptions & {
  interpreter?: string | undefined;
  runtimeArn?: string | undefined;
};
//#endregion
//#region packages/auto/src/local.d.ts
type LocalSettings = LocalOptions & {
  image?: string | undefined;
  host?: string | undefined;
};
//#endregion
//#region packages/auto/src/select-provider.d.ts
interface SelectProviderOptions extends ProviderOptions {
  /** A provider ("gcp"), or a provider and its runtime ("local:docker"). Default SANDPORT_PROVIDER, else "local". */
  name?: string | undefined;
  /** Each of these counts only when its provider is the one chosen. */
  local?: LocalSettings | undefined;
  gcp?: GcpSettings | undefined;
  aws?: AwsSettings | undefined;
}
/**
 * The provider that `name` names, else SANDPORT_PROVIDER, else "local". Loads only that one. Settings not given here
 * come from the environment: SANDPORT_GCP_ENGINE, SANDPORT_AWS_RUNTIME_ARN and so on.
 */
declare function selectProvider(options?: SelectProviderOptions): Promise<SandboxProvider>;
//#endregion
export { SelectProviderOptions, selectProvider };