import { n as SandboxProvider } from "./sandbox-provider-DoM6EhLF.js";
import { t as AwsOptions } from "./options-B5GcyDkO.js";

//#region packages/provider-aws/src/aws.d.ts
/** Your own image with sandport's agent in it, on an AgentCore Runtime. */
declare function aws(options: AwsOptions & {
  runtime: "agent-runtime";
  runtimeArn: string;
}): SandboxProvider;
/** AgentCore Code Interpreter: the built-in one, which needs no set-up, or a custom `interpreter`. */
declare function aws(options?: AwsOptions & {
  runtime?: "code-interpreter" | undefined;
  interpreter?: string | undefined;
  runtimeArn?: undefined;
}): SandboxProvider<"list">;
//#endregion
export { type AwsOptions, aws };