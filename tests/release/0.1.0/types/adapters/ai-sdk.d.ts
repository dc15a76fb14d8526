import { n as Sandbox } from "../sandbox-Bso2xHqF.js";
import { t as CommandLimits } from "../limits-ATe7Li0O.js";
import { Experimental_SandboxSession } from "ai";

//#region packages/adapters/src/model/tool-call.d.ts
/** Models reuse tool-call ids from one run to the next, so an id counts only together with its run. */
interface ToolCall {
  readonly runId: string;
  readonly toolCallId: string;
}
//#endregion
//#region packages/adapters/src/ai-sdk/index.d.ts
type RunRequest = Parameters<Experimental_SandboxSession["run"]>[0] & {
  toolCall?: ToolCall | undefined;
};
type RunResult = Awaited<ReturnType<Experimental_SandboxSession["run"]>>;
interface AiSdkSandbox extends Experimental_SandboxSession {
  /** With `toolCall`, a replay of the same call gets the first result and runs nothing. */
  readonly run: (options: RunRequest) => Promise<RunResult>;
}
/** A sandbox as the AI SDK's `experimental_sandbox`. Ending the sandbox stays with the caller. */
declare function aiSdkSandbox(sandbox: Sandbox, options?: CommandLimits): AiSdkSandbox;
//#endregion
export { AiSdkSandbox, type CommandLimits, type ToolCall, aiSdkSandbox };