import { posix } from "node:path";
import type { Editor, ToolOutputImage } from "@openai/agents-core";
import {
  type ExecCommandArgs,
  type ExposedPortEndpoint,
  type ListDirectoryArgs,
  Manifest,
  type MaterializeEntryArgs,
  type ReadFileArgs,
  type SandboxDirectoryEntry,
  type SandboxSession,
  SandboxWorkspaceReadNotFoundError,
  type ViewImageArgs,
  WorkspacePathPolicy,
} from "@openai/agents-core/sandbox";
import {
  formatExecResponse,
  imageOutputFromBytes,
  MAX_VIEW_IMAGE_BYTES,
  mergeManifestDelta,
} from "@openai/agents-core/sandbox/internal";
import { type Sandbox, supports } from "@sandport/core";
import { describeFailure, mayHaveHappened, nullIfMissing } from "../model/failures.ts";
import type { Limits } from "../model/limits.ts";
import { bytesToFetch, exitCodeOf, mergedText } from "../model/output.ts";
import { createEditor } from "./editor.ts";
import type { OpenAiSandboxState } from "./index.ts";
import { checkManifest, layOut, refuse, refuseRunAs } from "./manifest.ts";

/** The framework's own estimate. */
const CHARS_PER_TOKEN = 4;

export class Session implements SandboxSession<OpenAiSandboxState> {
  state: OpenAiSandboxState;
  readonly #sandbox: Sandbox;
  readonly #limits: Limits;

  constructor(sandbox: Sandbox, state: OpenAiSandboxState, limits: Limits) {
    this.state = state;
    this.#sandbox = sandbox;
    this.#limits = limits;
  }

  /** Waits for the exit: with no terminal the model has no `write_stdin`, and could not return to a yielded command. */
  async execCommand({
    cmd,
    workdir,
    shell,
    login = true,
    tty,
    maxOutputTokens,
    runAs,
  }: ExecCommandArgs): Promise<string> {
    refuseRunAs(runAs);
    if (tty) refuse("tty", "Run the command with tty set to false.");
    const { timeoutMs } = this.#limits;
    const maxOutputChars = Math.min(this.#limits.maxOutputChars, (maxOutputTokens ?? Infinity) * CHARS_PER_TOKEN);
    try {
      // As in the framework's Docker client, `login` is about a shell that was asked for by name.
      const result = await this.#sandbox.run(shell ? [shell, login ? "-lc" : "-c", cmd] : cmd, {
        cwd: this.#paths.resolve(workdir).path,
        env: this.state.environment,
        timeoutMs,
        mergeOutput: true,
        maxOutputBytes: bytesToFetch(maxOutputChars),
      });
      return formatExecResponse({
        output: mergedText(result, { timeoutMs, maxOutputChars }),
        wallTimeSeconds: result.durationMs / 1000,
        exitCode: exitCodeOf(result),
      });
    } catch (error) {
      // The framework adds "Please try again" to whatever a tool throws.
      if (mayHaveHappened(error)) return describeFailure(error, "command");
      throw error;
    }
  }

  createEditor(runAs?: string): Editor {
    refuseRunAs(runAs);
    return createEditor(this.#sandbox.files, this.#paths);
  }

  async readFile({ path, maxBytes, runAs }: ReadFileArgs): Promise<Uint8Array> {
    return found(path, this.#sandbox.files.read(this.#resolve(path, runAs), { length: maxBytes }));
  }

  async viewImage({ path, runAs }: ViewImageArgs): Promise<ToolOutputImage> {
    // One byte more, so that the framework sees that an image is too large.
    const bytes = this.#sandbox.files.read(this.#resolve(path, runAs), { length: MAX_VIEW_IMAGE_BYTES + 1 });
    return imageOutputFromBytes(path, await found(path, bytes));
  }

  async listDir({ path, runAs }: ListDirectoryArgs): Promise<SandboxDirectoryEntry[]> {
    const entries = await found(path, this.#sandbox.files.list(this.#resolve(path, runAs)));
    const folder = this.#paths.resolve(path);
    return entries.map(({ name, type }) => ({
      name,
      path: posix.join(folder.workspaceRelativePath ?? folder.path, name),
      type: type === "directory" ? "dir" : type === "file" ? "file" : "other",
    }));
  }

  async pathExists(path: string, runAs?: string): Promise<boolean> {
    return (await this.#sandbox.files.stat(this.#resolve(path, runAs))) !== undefined;
  }

  async directoryExists(path: string, runAs?: string): Promise<boolean> {
    return (await this.#sandbox.files.stat(this.#resolve(path, runAs)))?.type === "directory";
  }

  async materializeEntry({ path, entry, runAs }: MaterializeEntryArgs): Promise<void> {
    const { root } = this.state.manifest;
    const relative = posix.relative(root, this.#paths.resolve(path, { forWrite: true }).path);
    await this.applyManifest(new Manifest({ root, entries: { [relative]: entry } }), runAs);
  }

  async applyManifest(added: Manifest, runAs?: string): Promise<void> {
    refuseRunAs(runAs);
    checkManifest(added);
    const merged = mergeManifestDelta(this.state.manifest, added);
    const { root, extraPathGrants } = merged;
    await layOut(this.#sandbox, new Manifest({ root, extraPathGrants, entries: added.entries }));
    this.state.environment = { ...this.state.environment, ...(await added.resolveEnvironment()) };
    this.state.manifest = merged;
  }

  async resolveExposedPort(guestPort: number): Promise<ExposedPortEndpoint> {
    const sandbox = this.#sandbox;
    if (!supports(sandbox, "ports")) refuse("exposed ports on this provider", "Use a local one.");
    const { host, port } = await sandbox.port(guestPort);
    return { host, port, tls: false };
  }

  close(): Promise<void> {
    return this.#sandbox.terminate();
  }

  get #paths(): WorkspacePathPolicy {
    return new WorkspacePathPolicy(this.state.manifest);
  }

  #resolve(path: string, runAs: string | undefined): string {
    refuseRunAs(runAs);
    return this.#paths.resolve(path).path;
  }
}

async function found<T>(path: string, call: Promise<T>): Promise<T> {
  const value = await nullIfMissing(call);
  if (value === null) throw new SandboxWorkspaceReadNotFoundError(`No such file or folder: ${path}`, { path });
  return value;
}
