import { D as ProviderOptions } from "./sandbox-Bso2xHqF.js";

//#region packages/provider-aws/src/options.d.ts
interface AwsCredentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string | undefined;
}
interface AwsOptions extends ProviderOptions {
  /** Region and credentials default to the AWS SDK's own chains. */
  region?: string | undefined;
  /** A function is called again once AWS says that its credentials have expired. */
  credentials?: AwsCredentials | (() => Promise<AwsCredentials>) | undefined;
  /** Replaces `https://bedrock-agentcore.{region}.amazonaws.com`. */
  endpoint?: string | undefined;
  /** This provider's share of the account's quota for each operation. Default 30 on Code Interpreter, else 1,000. */
  callsPerSecond?: number | undefined;
}
//#endregion
export { AwsOptions as t };