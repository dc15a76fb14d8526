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
  type SandboxSessionState,
  SandboxWorkspaceReadNotFoundError,
  type ViewImageArgs,
  WorkspacePathPolicy,
  type WriteStdinArgs,
} from "@openai/agents-core/sandbox";
import {
  formatExecResponse,
  imageOutputFromBytes,
  MAX_VIEW_IMAGE_BYTES,
  mergeManifestDelta,
} from "@openai/agents-core/sandbox/internal";
import { type Command, type RunOptions, type Sandbox, SandboxError } from "@sandport/core";
import { describeFailure, mayHaveHappened, nullIfMissing } from "../model/failures.ts";
import type { Limits } from "../model/limits.ts";
import { bytesToFetch, exitCodeOf, mergedText } from "../model/output.ts";
import { KeepAlive } from "../sandbox/keep-alive.ts";
import { Ports } from "../sandbox/ports.ts";
import { createEditor } from "./editor.ts";
import { checkManifest, layOut, refuse, refuseRunAs } from "./manifest.ts";
import { type Reading, type Terminal, Terminals } from "./terminals.ts";

/** The framework's own estimate. */
const CHARS_PER_TOKEN = 4;
/** The framework's own defaults. */
const EXEC_YIELD_MS = 10_000;
const INPUT_YIELD_MS = 250;

/** What a paused run keeps of its sandbox. */
export interface OpenAiSandboxState extends SandboxSessionState {
  /** For `provider.connect`. */
  ref: string;
  /** The commands that were run with `tty`, for `write_stdin` to come back to. */
  terminals?: Terminal[] | undefined;
}

export class Session implements SandboxSession<OpenAiSandboxState> {
  state: OpenAiSandboxState;
  readonly #sandbox: Sandbox;
  readonly #limits: Limits;
  readonly #keepAlive: KeepAlive;
  readonly #ports: Ports;

  constructor(sandbox: Sandbox, state: OpenAiSandboxState, limits: Limits) {
    this.state = state;
    this.#sandbox = sandbox;
    this.#limits = limits;
    this.#keepAlive = new KeepAlive(sandbox, limits.keepAliveMs);
    this.#ports = new Ports(sandbox);
    // A run that resumes may go on with the model, not with a tool.
    this.#keepAlive.touch();
  }

  supportsPty(): boolean {
    return true;
  }

  /** Only a command on a terminal yields. Any other is waited for, and held to the time limit. */
  async execCommand(args: ExecCommandArgs): Promise<string> {
    const { cmd, workdir, shell, login = true, tty, yieldTimeMs = EXEC_YIELD_MS, runAs } = args;
    // As in the framework's Docker client, `login` is about a shell that was asked for by name.
    const command = shell ? [shell, login ? "-lc" : "-c", cmd] : cmd;
    refuseRunAs(runAs);
    const options = { cwd: this.#paths.resolve(workdir).path, env: this.state.environment };
    const reading = this.#reading(yieldTimeMs, args.maxOutputTokens);
    return this.#reply(tty ? this.#terminals.open(command, options, reading) : this.#run(command, options, reading));
  }

  writeStdin(args: WriteStdinArgs): Promise<string> {
    const reading = this.#reading(args.yieldTimeMs ?? INPUT_YIELD_MS, args.maxOutputTokens);
    return this.#reply(this.#terminals.type(args, reading));
  }

  createEditor(runAs?: string): Editor {
    refuseRunAs(runAs);
    return createEditor(this.#sandbox.files, this.#paths, this.#keepAlive);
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
    await this.#keepAlive.during(
      layOut(this.#sandbox, new Manifest({ root, extraPathGrants, entries: added.entries })),
    );
    this.state.environment = { ...this.state.environment, ...(await added.resolveEnvironment()) };
    this.state.manifest = merged;
  }

  async resolveExposedPort(guestPort: number): Promise<ExposedPortEndpoint> {
    const { host, port } = await this.#keepAlive.during(this.#ports.addressOf(guestPort)).catch((error: unknown) => {
      if (SandboxError.is(error, "UNSUPPORTED")) refuse("exposed ports here", error.message);
      throw error;
    });
    return { host, port, tls: false };
  }

  async close(): Promise<void> {
    await Promise.all([this.#sandbox.terminate(), this.#ports.close()]);
  }

  async #run(command: Command, options: RunOptions, { maxOutputChars }: Reading): Promise<string> {
    const { timeoutMs } = this.#limits;
    const maxOutputBytes = bytesToFetch(maxOutputChars);
    const result = await this.#sandbox.run(command, { ...options, timeoutMs, mergeOutput: true, maxOutputBytes });
    return formatExecResponse({
      output: mergedText(result, { timeoutMs, maxOutputChars }),
      wallTimeSeconds: result.durationMs / 1000,
      exitCode: exitCodeOf(result),
    });
  }

  async #reply(call: Promise<string>): Promise<string> {
    try {
      return await this.#keepAlive.during(call);
    } catch (error) {
      // The framework adds "Please try again" to whatever a tool throws.
      if (mayHaveHappened(error)) return describeFailure(error, "command");
      throw error;
    }
  }

  /** What the model asked for, within the limits. */
  #reading(yieldTimeMs: number, maxOutputTokens = Infinity): Reading {
    const { timeoutMs, maxOutputChars } = this.#limits;
    return {
      waitMs: Math.min(yieldTimeMs, timeoutMs),
      maxOutputChars: Math.min(maxOutputChars, maxOutputTokens * CHARS_PER_TOKEN),
    };
  }

  get #terminals(): Terminals {
    this.state.terminals ??= [];
    return new Terminals(this.#sandbox, this.state.terminals);
  }

  get #paths(): WorkspacePathPolicy {
    return new WorkspacePathPolicy(this.state.manifest);
  }

  /** For a file call, which is a use of the sandbox. */
  #resolve(path: string, runAs: string | undefined): string {
    refuseRunAs(runAs);
    this.#keepAlive.touch();
    return this.#paths.resolve(path).path;
  }
}

async function found<T>(path: string, call: Promise<T>): Promise<T> {
  const value = await nullIfMissing(call);
  if (value === null) throw new SandboxWorkspaceReadNotFoundError(`No such file or folder: ${path}`, { path });
  return value;
}
