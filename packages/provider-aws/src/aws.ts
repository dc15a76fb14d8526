import type { SandboxProvider } from "@sandport/core";
import { defineProvider } from "@sandport/core/driver";
import { agentRuntimeDriver } from "./agent-runtime/driver.ts";
import { AgentCore } from "./client/agent-core.ts";
import { codeInterpreterDriver } from "./code-interpreter/driver.ts";
import { type AwsOptions, parseOptions, type RuntimeOptions } from "./options.ts";

/** Your own image with sandport's agent in it, on an AgentCore Runtime. */
export function aws(options: AwsOptions & { runtime: "agent-runtime"; runtimeArn: string }): SandboxProvider<"extend">;
/** AgentCore Code Interpreter: the built-in one, which needs no set-up, or a custom `interpreter`. */
export function aws(
  options?: AwsOptions & {
    runtime?: "code-interpreter" | undefined;
    interpreter?: string | undefined;
    runtimeArn?: undefined;
  },
): SandboxProvider<"list">;
export function aws(options: AwsOptions & RuntimeOptions = {}): SandboxProvider {
  const { connection, backend, common } = parseOptions(options);
  return backend.runtime === "agent-runtime"
    ? defineProvider(() => agentRuntimeDriver(new AgentCore(connection), backend.runtimeArn), common)
    : defineProvider(
        (context) => codeInterpreterDriver(new AgentCore(connection), backend.interpreter, context),
        common,
      );
}
