// For the command line. Not part of sandport/aws, so that no app's bundle holds the control plane's client.
export type { ProvisionAwsOptions } from "./options.ts";
export { type ProvisionAwsResult, provisionAws } from "./provision.ts";
