import { n as Sandbox } from "../sandbox-Bso2xHqF.js";
import { t as CommandLimits } from "../limits-ATe7Li0O.js";
import { SandboxBackendProtocolV2 } from "deepagents";

//#region packages/adapters/src/deepagents/index.d.ts
type DeepAgentsBackend = SandboxBackendProtocolV2 & Required<Pick<SandboxBackendProtocolV2, "delete" | "uploadFiles" | "downloadFiles">>;
/** A sandbox as a deepagents `backend`. Ending the sandbox stays with the caller. */
declare function deepAgentsBackend(sandbox: Sandbox, options?: CommandLimits): DeepAgentsBackend;
//#endregion
export { type CommandLimits, DeepAgentsBackend, deepAgentsBackend };