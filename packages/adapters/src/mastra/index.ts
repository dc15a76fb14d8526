import {
  Workspace,
  type WorkspaceConfig,
  type WorkspaceFilesystem,
  type WorkspaceSandbox,
} from "@mastra/core/workspace";
import type { Capability, CreateOptions, Sandbox, SandboxProvider } from "@sandport/core";
import { parseLimits } from "../model/limits.ts";
import { SandportFilesystem } from "./filesystem.ts";
import { SandportSandbox } from "./sandbox.ts";

export interface MastraWorkspaceOptions<C extends Capability = never> {
  /** Shares one sandbox among all workspaces with this name, in any process. */
  name?: string | undefined;
  create?: CreateOptions<C> | undefined;
  /** For a foreground command that brings no timeout of its own. Default 2 minutes. */
  timeoutMs?: number | undefined;
  /** Passed on to Mastra's `Workspace`: tools, skills and so on. */
  workspace?: Omit<WorkspaceConfig, "sandbox" | "filesystem" | "mounts"> | undefined;
}

/** A Mastra workspace whose commands and files are in one sandbox, made at first use and ended by `destroy()`. */
export function mastraWorkspace<C extends Capability = never>(
  provider: SandboxProvider<C>,
  options: MastraWorkspaceOptions<NoInfer<C>> = {},
): Workspace<WorkspaceFilesystem, WorkspaceSandbox> {
  const { timeoutMs } = parseLimits(options, ["name", "create", "timeoutMs", "workspace"]);
  const { name, create } = options;
  const acquire = async (): Promise<{ sandbox: Sandbox; created: boolean }> =>
    name === undefined
      ? { sandbox: await provider.create(create), created: true }
      : provider.getOrCreate({ name }, create);
  const sandbox = new SandportSandbox(acquire, timeoutMs);
  return new Workspace({ ...options.workspace, sandbox, filesystem: new SandportFilesystem(() => sandbox.running()) });
}
