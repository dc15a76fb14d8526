import { a as Capability } from "../sandbox-Bso2xHqF.js";
import { n as SandboxProvider, r as CreateOptions } from "../sandbox-provider-DoM6EhLF.js";
import { t as CommandLimits } from "../limits-ATe7Li0O.js";
import { SandboxClient, SandboxClientOptions, SandboxSessionState } from "@openai/agents-core/sandbox";

//#region packages/adapters/src/openai-agents/index.d.ts
interface OpenAiSandboxOptions<C extends Capability = never> extends CommandLimits {
  /** For each sandbox. A paused run can be resumed for as long as `ttlMs`. */
  create?: CreateOptions<C> | undefined;
}
interface OpenAiSandboxState extends SandboxSessionState {
  /** For `provider.connect`. */
  ref: string;
}
type OpenAiSandboxClient = SandboxClient<SandboxClientOptions, OpenAiSandboxState> & Required<Pick<SandboxClient<SandboxClientOptions, OpenAiSandboxState>, "create" | "resume">>;
/** A provider as the `sandbox.client` of an OpenAI Agents run. The runner creates and ends the sandboxes. */
declare function openAiSandboxClient<C extends Capability = never>(provider: SandboxProvider<C>, options?: OpenAiSandboxOptions<NoInfer<C>>): OpenAiSandboxClient;
//#endregion
export { type CommandLimits, OpenAiSandboxClient, OpenAiSandboxOptions, OpenAiSandboxState, openAiSandboxClient };