import { a as Capability } from "../sandbox-Bso2xHqF.js";
import { n as SandboxProvider, r as CreateOptions } from "../sandbox-provider-DoM6EhLF.js";
import { Workspace, WorkspaceConfig, WorkspaceFilesystem, WorkspaceSandbox } from "@mastra/core/workspace";

//#region packages/adapters/src/mastra/index.d.ts
interface MastraWorkspaceOptions<C extends Capability = never> {
  /** Shares one sandbox among all workspaces with this name, in any process. */
  name?: string | undefined;
  create?: CreateOptions<C> | undefined;
  /** For a foreground command that brings no timeout of its own. Default 2 minutes. */
  timeoutMs?: number | undefined;
  /** Passed on to Mastra's `Workspace`: tools, skills and so on. */
  workspace?: Omit<WorkspaceConfig, "sandbox" | "filesystem" | "mounts"> | undefined;
}
/** A Mastra workspace whose commands and files are in one sandbox, made at first use and ended by `destroy()`. */
declare function mastraWorkspace<C extends Capability = never>(provider: SandboxProvider<C>, options?: MastraWorkspaceOptions<NoInfer<C>>): Workspace<WorkspaceFilesystem, WorkspaceSandbox>;
//#endregion
export { MastraWorkspaceOptions, mastraWorkspace };