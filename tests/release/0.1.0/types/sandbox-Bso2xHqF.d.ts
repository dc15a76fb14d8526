//#region packages/core/src/provider/provider-options.d.ts
interface CallOptions {
  signal?: AbortSignal | undefined;
}
/** Options that every provider factory takes. */
interface ProviderOptions {
  /** Names and `list` see only this scope, so that apps can share a cloud account. Default "default". */
  scope?: string | undefined;
  /** A ceiling of your own: a longer `ttlMs` is cut to it. */
  maxTtlMs?: number | undefined;
  /** Requests, retries, recoveries and slow steps, for logs and progress. Never holds commands, env values or tokens. */
  onEvent?: ((event: ProviderEvent) => void) | undefined;
  /** Every wait has a budget. The defaults suit the provider. */
  budgets?: { [K in keyof Budgets]?: Budgets[K] | undefined } | undefined;
}
interface Budgets {
  /** From create until the sandbox answers. */
  readyMs: number;
  /** One request, beyond any time that it asked the guest to wait. */
  requestMs: number;
  /** All retries of one read, or the recovery of one lost reply. */
  retryMs: number;
  /** From an accepted delete until the sandbox is seen gone. */
  terminateMs: number;
  /** How long an unkeyed `run` or `stream` goes on after its caller was last heard. Above requestMs + retryMs. */
  abandonMs: number;
}
interface ProviderEvent {
  readonly type: "request" | "retry" | "recovery" | "progress" | "warning";
  readonly operation: string;
  readonly message: string;
  readonly sandboxId?: string;
  readonly durationMs?: number;
}
//#endregion
//#region packages/core/src/commands/command.d.ts
/** A string is a script for bash, or sh where there is none. An array is a program and its arguments, never parsed. */
type Command = string | readonly string[];
interface RunOptions extends CallOptions {
  cwd?: string | undefined;
  /** Laid over the sandbox's environment; null removes a variable. */
  env?: Record<string, string | null | undefined> | undefined;
  /** False starts from PATH alone. */
  inheritEnv?: boolean | undefined;
  /** Without it, standard input is empty. */
  stdin?: string | Uint8Array | undefined;
  /** Default 10 minutes. */
  timeoutMs?: number | undefined;
  /** The same key on the same sandbox gives the first call's result and runs nothing. */
  idempotencyKey?: string | undefined;
  /** Both streams as stdout, in the order written. */
  mergeOutput?: boolean | undefined;
  /** The newest bytes of each stream that a result keeps. Default 16 MiB. */
  maxOutputBytes?: number | undefined;
  /** Processes still alive when the command exits. Default "keep", as in a shell. */
  leftovers?: "keep" | "end" | undefined;
}
interface StartOptions extends RunOptions {
  /** Leave standard input open for `job.write`. */
  openStdin?: boolean | undefined;
}
interface CommandEnd {
  readonly type: "end";
  readonly jobId: string;
  readonly status: "exited" | "timed-out" | "cancelled" | "abandoned";
  /** 128 + N after signal N. Null unless the status is "exited". */
  readonly exitCode: number | null;
  /** Exited with 0. */
  readonly ok: boolean;
  readonly durationMs: number;
  readonly cleanup: CleanupReceipt;
}
/** Plain data. For exact bytes, use `stream`. */
interface CommandResult extends Omit<CommandEnd, "type"> {
  readonly stdout: string;
  readonly stderr: string;
  readonly truncated: boolean;
}
interface CleanupReceipt {
  readonly signals: readonly string[];
  /** Processes that had to be ended. */
  readonly ended: number;
  /** Processes not confirmed dead. */
  readonly survivors: number;
}
interface OutputChunk {
  readonly type: "stdout" | "stderr";
  readonly data: Uint8Array<ArrayBuffer>;
  /**
   * A chunk never ends inside a UTF-8 character, unless the output does. A large one is decoded when this is first
   * read, so read it before you change or transfer `data`.
   */
  readonly text: string;
  /** Opaque. Reading from it gives what follows this chunk. */
  readonly cursor: string;
  /** Bytes before this chunk that the guest no longer had. */
  readonly skippedBytes: number;
}
//#endregion
//#region packages/core/src/commands/job.d.ts
interface ReadOptions extends CallOptions {
  cursor?: string | undefined;
}
interface Job {
  readonly id: string;
  /** Leaving the loop early leaves the job running. */
  output(options?: ReadOptions): AsyncIterable<OutputChunk | CommandEnd>;
  lines(options?: CallOptions): AsyncIterable<{
    type: "stdout" | "stderr";
    text: string;
  }>;
  /** One round trip. `end` comes only with the last of the output. */
  poll(options?: ReadOptions & {
    waitMs?: number | undefined;
  }): Promise<{
    chunks: OutputChunk[];
    cursor: string;
    end?: CommandEnd;
  }>;
  wait(options?: CallOptions): Promise<CommandResult>;
  waitFor(condition: WaitCondition, options?: CallOptions): Promise<void>;
  write(data: string | Uint8Array, options?: CallOptions): Promise<void>;
  closeStdin(options?: CallOptions): Promise<void>;
  /** Ends the job's whole process tree. A job that had ended keeps its ending. */
  cancel(options?: CallOptions): Promise<CommandEnd>;
}
interface JobInfo {
  readonly id: string;
  readonly startedAt: Date;
  readonly end?: CommandEnd;
}
/** Ports are the guest's own. The default timeout is 60 seconds. */
type WaitCondition = ({
  log: string | RegExp;
  times?: number | undefined;
} | {
  port: number;
  httpPath?: string | undefined;
} | {
  command: Command;
}) & {
  timeoutMs?: number | undefined;
};
//#endregion
//#region packages/core/src/files/files.d.ts
type FileContent = string | Uint8Array;
interface FileInfo {
  readonly path: string;
  readonly name: string;
  readonly type: "file" | "directory" | "symlink" | "other";
  readonly size: number;
  readonly mode: number;
  readonly modifiedAt: Date;
}
interface TransferOptions extends CallOptions {
  /** Return false to leave out a path, given relative to the source. */
  filter?: ((path: string) => boolean) | undefined;
  onProgress?: ((progress: {
    bytes: number;
    totalBytes?: number;
  }) => void) | undefined;
}
/** A path means what it means to a command. Writes create parent folders. */
interface Files {
  read(path: string, options?: CallOptions & {
    offset?: number | undefined;
    length?: number | undefined;
  }): Promise<Uint8Array<ArrayBuffer>>;
  readText(path: string, options?: CallOptions): Promise<string>;
  readStream(path: string, options?: CallOptions): ReadableStream<Uint8Array>;
  write(path: string, content: FileContent | AsyncIterable<Uint8Array>, options?: CallOptions & {
    mode?: number | undefined;
  }): Promise<void>;
  writeMany(files: Record<string, FileContent>, options?: CallOptions): Promise<void>;
  /** Follows symlinks, which `list` does not. Undefined only when nothing is there. */
  stat(path: string, options?: CallOptions): Promise<FileInfo | undefined>;
  list(path?: string, options?: CallOptions & {
    recursive?: boolean | undefined;
  }): Promise<FileInfo[]>;
  mkdir(path: string, options?: CallOptions): Promise<void>;
  remove(path: string, options?: CallOptions & {
    recursive?: boolean | undefined;
  }): Promise<void>;
  rename(from: string, to: string, options?: CallOptions): Promise<void>;
  /** A file or a folder. `to` becomes the copy; a folder is merged into one that exists. */
  upload(hostPath: string, to: string, options?: TransferOptions): Promise<void>;
  download(path: string, toHostPath: string, options?: TransferOptions): Promise<void>;
}
//#endregion
//#region packages/core/src/provider/capability.d.ts
/** What only some providers can do. Using one that a provider lacks is a compile error and an UNSUPPORTED error. */
type Capability = "image" | "resources" | "egress" | "egressDomains" | "ports" | "mounts" | "pause" | "snapshots" | "list" | "endWithProcess";
/** The options `T` where the provider has capability `K`, else the same keys forbidden. */
type Gated<C extends Capability, K extends Capability, T> = [K] extends [C] ? T : { [P in keyof T]?: undefined };
type Isolation = "namespaces" | "container" | "gvisor" | "microvm";
interface Traits {
  readonly isolation: Isolation;
  /** A lost reply is recovered instead of ending in OUTCOME_UNKNOWN. */
  readonly recovery: boolean;
  /** Racing `getOrCreate` calls with one name always get one sandbox. */
  readonly atomicNames: boolean;
  /** What a sandbox gets when `egress` is not given, or cannot be. */
  readonly defaultEgress: "deny" | "allow" | "unknown";
  readonly readOnlyMountsEnforced: boolean;
  readonly snapshotRestartsWorkload: boolean;
  /** The longest `ttlMs` that this provider grants. */
  readonly maxTtlMs: number;
}
//#endregion
//#region packages/core/src/sandbox/sandbox.d.ts
type SandboxState = "starting" | "running" | "paused" | "terminated" | "unknown";
interface SandboxInfo {
  readonly id: string;
  readonly name?: string;
  readonly state: SandboxState;
  readonly createdAt?: Date;
  readonly expiresAt?: Date;
}
type Sandbox<C extends Capability = never> = SandboxBase & Pick<SandboxExtras, SandboxMethods<C>>;
type SandboxMethods<C> = C extends "ports" ? "port" : C extends "pause" ? "pause" | "resume" : C extends "snapshots" ? "snapshot" : never;
interface SandboxExtras {
  port(guestPort: number, options?: CallOptions): Promise<PortAddress>;
  pause(options?: CallOptions): Promise<void>;
  resume(options?: CallOptions): Promise<void>;
  /** An opaque string for `create({ snapshot })`. */
  snapshot(options?: CallOptions): Promise<string>;
}
/** Disposal terminates a sandbox that came from `create`; on any other handle it only lets go. */
interface SandboxBase extends AsyncDisposable {
  readonly id: string;
  /** Identifies the machine behind the id. */
  readonly generation: string;
  /** An opaque, versioned, URL-safe string with no secret in it, for `connect` in any process. */
  readonly ref: string;
  readonly expiresAt: Date;
  /** The absolute folder that commands start in and relative paths resolve against. */
  readonly workdir: string;
  readonly files: Files;
  /** Runs to the end. A non-zero exit and a timeout are results, not errors. */
  run(command: Command, options?: RunOptions): Promise<CommandResult>;
  /** Output as it comes, then one "end". Leaving the loop early cancels the command. */
  stream(command: Command, options?: RunOptions): AsyncIterable<OutputChunk | CommandEnd>;
  /** A job that goes on without its caller. No timeout unless one is given. */
  start(command: Command, options?: StartOptions): Promise<Job>;
  /** Sends no request. The workload's id is "workload". */
  job(id: string): Job;
  jobs(options?: CallOptions): Promise<JobInfo[]>;
  info(options?: CallOptions): Promise<SandboxInfo>;
  /** Resolves once the sandbox is seen gone. */
  terminate(options?: CallOptions): Promise<void>;
}
interface PortAddress {
  readonly host: string;
  readonly port: number;
  readonly url: string;
}
//#endregion
export { StartOptions as C, ProviderOptions as D, ProviderEvent as E, RunOptions as S, CallOptions as T, CleanupReceipt as _, Capability as a, CommandResult as b, Traits as c, Files as d, TransferOptions as f, WaitCondition as g, ReadOptions as h, SandboxState as i, FileContent as l, JobInfo as m, Sandbox as n, Gated as o, Job as p, SandboxInfo as r, Isolation as s, PortAddress as t, FileInfo as u, Command as v, Budgets as w, OutputChunk as x, CommandEnd as y };