import {
  type Manifest,
  normalizeSandboxClientCreateArgs,
  type SandboxClient,
  type SandboxClientCreateArgs,
  type SandboxClientOptions,
  SandboxConfigurationError,
  SandboxLifecycleError,
  type SandboxSession,
} from "@openai/agents-core/sandbox";
import { deserializeManifest } from "@openai/agents-core/sandbox/internal";
import { type Capability, type CreateOptions, SandboxError, type SandboxProvider } from "@sandport/core";
import * as z from "zod/mini";
import { type CommandLimits, parseLimits } from "../model/limits.ts";
import { defaultKeepAliveMs } from "../sandbox/keep-alive.ts";
import { checkManifest, layOut, prepareRoot, refuse } from "./manifest.ts";
import { type OpenAiSandboxState, Session } from "./session.ts";

export type { CommandLimits, OpenAiSandboxState };

/** For `openAiSandboxClient`. */
export interface OpenAiSandboxOptions<C extends Capability = never> extends CommandLimits {
  /** For each sandbox. A paused run can be resumed for as long as its sandbox lives. */
  create?: CreateOptions<C> | undefined;
}

/** The framework's sandbox client, with `create` and `resume`. */
export type OpenAiSandboxClient = SandboxClient<SandboxClientOptions, OpenAiSandboxState> &
  Required<Pick<SandboxClient<SandboxClientOptions, OpenAiSandboxState>, "create" | "resume">>;

/** Version 2 has terminals. */
const savedState = z.object({
  version: z.literal([1, 2]),
  ref: z.string(),
  manifest: z.record(z.string(), z.unknown()),
  terminals: z.optional(z.array(z.object({ jobId: z.string(), cursor: z.optional(z.string()) }))),
});

/**
 * A provider as the `sandbox.client` of an OpenAI Agents run. The runner creates and ends the sandboxes.
 *
 * @example
 * const client = openAiSandboxClient(provider, { create: { ttlMs: 60 * 60_000 } });
 */
export function openAiSandboxClient<C extends Capability = never>(
  provider: SandboxProvider<C>,
  options: OpenAiSandboxOptions<NoInfer<C>> = {},
): OpenAiSandboxClient {
  const given = parseLimits(options, ["create", "timeoutMs", "maxOutputChars", "keepAliveMs"]);
  const limits = { ...given, keepAliveMs: given.keepAliveMs ?? defaultKeepAliveMs(options.create) };

  async function create(
    args?: SandboxClientCreateArgs | Manifest,
    runOptions?: SandboxClientOptions,
  ): Promise<SandboxSession<OpenAiSandboxState>> {
    const request = normalizeSandboxClientCreateArgs(args, runOptions);
    if (request.snapshot && request.snapshot.type !== "noop") refuse("sandbox.snapshot", "Use create.snapshot.");
    if (Object.keys(request.options ?? {}).length > 0) refuse("sandbox.options", "Give them to openAiSandboxClient.");
    checkManifest(request.manifest);
    const environment = await request.manifest.resolveEnvironment();
    const sandbox = await provider.create(options.create);
    try {
      const manifest = await prepareRoot(sandbox, request.manifest);
      await layOut(sandbox, manifest);
      return new Session(sandbox, { ref: sandbox.ref, manifest, environment, workspaceReady: true }, limits);
    } catch (error) {
      // The first error is the one to report, and the lifetime ends a sandbox that this cannot.
      await sandbox.terminate().catch(() => {});
      throw error;
    }
  }

  return {
    backendId: "sandport",
    create,
    async resume(state) {
      const sandbox = provider.connect(state.ref);
      try {
        await sandbox.run(["true"]);
      } catch (error) {
        if (!SandboxError.is(error, "SANDBOX_GONE")) throw error;
        const remedy = "Start a new run, and set create.ttlMs to cover the longest pause.";
        throw new SandboxLifecycleError(`The sandbox of this run has ended, and its files with it. ${remedy}`);
      }
      return new Session(sandbox, state, limits);
    },
    delete: (state) => provider.connect(state.ref).terminate(),
    // The sandbox of a finished run is ended, so there is nothing to come back to.
    canPersistOwnedSessionState: () => false,
    // The environment may hold secrets. It is resolved again from the manifest.
    serializeSessionState: async ({ ref, terminals }) =>
      terminals?.length ? { version: 2, ref, terminals: structuredClone(terminals) } : { version: 1, ref },
    async deserializeSessionState(record) {
      const saved = savedState.safeParse(record).data;
      if (!saved) throw new SandboxConfigurationError("This sandbox state was not saved by this version of sandport.");
      const manifest = deserializeManifest(saved.manifest);
      const { ref, terminals } = saved;
      return { ref, terminals, manifest, environment: await manifest.resolveEnvironment(), workspaceReady: true };
    },
  };
}
