export { type AwsOptions, aws } from "@sandport/provider-aws";
