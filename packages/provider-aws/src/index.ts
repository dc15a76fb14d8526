export { aws } from "./aws.ts";
export type { AwsCredentials, AwsOptions } from "./options.ts";
