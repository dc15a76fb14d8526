// All that 0.1.0 exports, and its generic exports with arguments filled in. It is compiled against both releases' types.
import type { CreateOptions, Sandbox, SandboxProvider } from "sandport";
import { supports } from "sandport";
import { mastraWorkspace } from "sandport/adapters/mastra";
import { openAiSandboxClient } from "sandport/adapters/openai-agents";
import { defineProvider } from "sandport/driver";
import { startAwsEmulator, startGcpEmulator } from "sandport/testing";

export * as sandport from "sandport";
export * as aiSdk from "sandport/adapters/ai-sdk";
export * as deepagents from "sandport/adapters/deepagents";
export * as mastra from "sandport/adapters/mastra";
export * as openAiAgents from "sandport/adapters/openai-agents";
export * as auto from "sandport/auto";
export * as aws from "sandport/aws";
export * as conformance from "sandport/conformance";
export * as driver from "sandport/driver";
export * as gcp from "sandport/gcp";
export * as local from "sandport/local";
export * as testing from "sandport/testing";

type Creating = "image" | "resources" | "egress" | "egressDomains" | "mounts" | "endWithProcess";
type Every = Creating | "ports" | "pause" | "snapshots" | "list";

export declare const withOneCapability: { [C in Every]: SandboxProvider<C> };

export const instances = {
  plainDriver: defineProvider<never>,
  fullDriver: defineProvider<Every>,
  mastra: mastraWorkspace<Every>,
  openAiAgents: openAiSandboxClient<Every>,
  gcpShell: startGcpEmulator<"shell">,
  gcpAgent: startGcpEmulator<"agent">,
  gcpPlainAgent: startGcpEmulator<"plain-agent">,
  awsInterpreter: startAwsEmulator<"code-interpreter">,
  awsRuntime: startAwsEmulator<"agent-runtime">,
};

/** Narrowing, and giving up a capability, show only in a program. */
export async function narrow(any: SandboxProvider, full: SandboxProvider<Every>, options: CreateOptions) {
  const fewer: SandboxProvider<"ports">[] = [full];
  if (supports(any, "ports", "list")) fewer.push(any);
  const box: Sandbox = await full.create(options);
  return supports(box, "snapshots") ? box.snapshot() : fewer;
}
