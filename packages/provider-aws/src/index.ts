export { aws } from "./aws.ts";
export type { AwsOptions } from "./options.ts";
