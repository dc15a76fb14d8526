import {
  Workspace,
  type WorkspaceConfig,
  type WorkspaceFilesystem,
  type WorkspaceSandbox,
} from "@mastra/core/workspace";
import type { Capability, CreateOptions, SandboxProvider } from "@sandport/core";
import { parseLimits } from "../model/limits.ts";
import { defaultKeepAliveMs } from "../sandbox/keep-alive.ts";
import { SandportFilesystem } from "./filesystem.ts";
import { type Acquire, SandportSandbox } from "./sandbox.ts";

/** For `mastraWorkspace`. */
export interface MastraWorkspaceOptions<C extends Capability = never> {
  /** Shares one sandbox among all workspaces with this name, in any process. */
  name?: string | undefined;
  /** The sandbox's options, such as `ttlMs` and `ports`. */
  create?: CreateOptions<C> | undefined;
  /** For a foreground command that brings no timeout of its own. Default 2 minutes. */
  timeoutMs?: number | undefined;
  /**
   * How long the sandbox has left to live after each use. 0 never extends it. Default 15 minutes for a sandbox that
   * this workspace makes with no `ttlMs`, and 0 for any other.
   */
  keepAliveMs?: number | undefined;
  /** Lets `getPortUrl` forward a port that is not in `create.ports`, until `destroy()`. Default false. */
  forwardPorts?: boolean | undefined;
  /** Passed on to Mastra's `Workspace`: tools, skills and so on. */
  workspace?: Omit<WorkspaceConfig, "sandbox" | "filesystem" | "mounts"> | undefined;
}

/**
 * A Mastra workspace whose commands and files are in one sandbox, made at first use and ended by `destroy()`.
 *
 * @example
 * const workspace = mastraWorkspace(provider, { create: { ttlMs: 60 * 60_000 } });
 */
export function mastraWorkspace<C extends Capability = never>(
  provider: SandboxProvider<C>,
  options: MastraWorkspaceOptions<NoInfer<C>> = {},
): Workspace<WorkspaceFilesystem, WorkspaceSandbox> {
  const known = ["name", "create", "timeoutMs", "keepAliveMs", "forwardPorts", "workspace"];
  const { timeoutMs, keepAliveMs } = parseLimits(options, known);
  const { name, create, forwardPorts } = options;
  const acquire: Acquire = async () => {
    const { sandbox, created } =
      name === undefined
        ? { sandbox: await provider.create(create), created: true }
        : await provider.getOrCreate({ name }, create);
    return { sandbox, created, keepAliveMs: keepAliveMs ?? (created ? defaultKeepAliveMs(create) : 0) };
  };
  const sandbox = new SandportSandbox(acquire, { timeoutMs, forwardPorts: forwardPorts === true });
  return new Workspace({
    ...options.workspace,
    sandbox,
    filesystem: new SandportFilesystem((call) => sandbox.use(call)),
  });
}
