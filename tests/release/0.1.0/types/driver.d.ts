import { D as ProviderOptions, E as ProviderEvent, a as Capability, c as Traits, i as SandboxState, m as JobInfo, t as PortAddress, u as FileInfo, v as Command, w as Budgets, y as CommandEnd } from "./sandbox-Bso2xHqF.js";
import { r as SandboxErrorDetails } from "./sandbox-error-DSCn4Cvx.js";
import { i as Mount, n as SandboxProvider } from "./sandbox-provider-DoM6EhLF.js";

//#region packages/core/src/guest/guest.d.ts
type Signal = AbortSignal | undefined;
interface GuestTarget {
  readonly id: string;
  /** Absent until the guest has been identified. With it, a call on any other machine is SANDBOX_GONE. */
  readonly generation?: string | undefined;
}
/**
 * Jobs and files inside one sandbox. Input is already validated. But for the two probes, a method does its own
 * retrying and recovery, and its errors are final.
 */
interface Guest {
  /** Throws UNSUPPORTED, sending nothing, for a create that needs more than this guest has. */
  check?(needs: {
    env: boolean;
    workload: boolean;
    reuse: boolean;
  }): void;
  /** One probe that makes a new or restored machine this sandbox. Safe to repeat: the first one decides. */
  init(setup: GuestSetup, signal: AbortSignal): Promise<GuestIdentity>;
  /** One probe. "blank": no `init` has reached this machine. "replaced": one did, but the machine is another now. */
  identify(signal: AbortSignal): Promise<GuestIdentity | "blank" | "replaced">;
  /** Ends the create, for those who wait in `getOrCreate`. Needed only while the identity is not `ready`. */
  markReady(signal: Signal): Promise<void>;
  readonly jobs: GuestJobs;
  readonly files: GuestFiles;
}
interface GuestSetup {
  readonly token: string;
  readonly name?: string | undefined;
  /** Laid over the env of a restored snapshot. */
  readonly env: Readonly<Record<string, string>>;
  readonly expiresAt: Date;
  /** False when files or a workload are still to come. */
  readonly ready: boolean;
  /** The sandbox's generation before a snapshot restarted its machine. It gives way, as if it had been restored. */
  readonly supersedes?: string | undefined;
}
interface GuestIdentity {
  /** Up to 64 letters, digits, "_" and "-". */
  readonly generation: string;
  readonly workdir: string;
  readonly ready: boolean;
  /** Those of the `init` that decided, where the guest can keep them. */
  readonly token?: string | undefined;
  readonly name?: string | undefined;
  readonly expiresAt?: Date | undefined;
}
interface JobSpec {
  /** Random, or derived from an idempotency key, or "workload". */
  readonly id: string;
  /** Others may start the same id, and then share one job. */
  readonly keyed: boolean;
  /** Its caller waits for it, and it is abandoned if that caller falls silent. */
  readonly attended: boolean;
  readonly command: Command;
  readonly cwd?: string | undefined;
  readonly env: Readonly<Record<string, string | null>>;
  readonly inheritEnv: boolean;
  readonly stdin?: Uint8Array | undefined;
  readonly openStdin: boolean;
  readonly timeoutMs?: number | undefined;
  readonly mergeOutput: boolean;
  readonly endLeftovers: boolean;
}
/** How far each stream has been read. The numbers mean what the guest says: the shell guest counts bytes. */
interface Position {
  readonly stdout: number;
  readonly stderr: number;
}
interface ReadPlan {
  /** How long the guest may wait for `until`. It may answer sooner. */
  readonly waitMs: number;
  readonly until: "output" | "end";
  /** The reader keeps only this many of each stream's newest bytes, so older ones may be skipped. */
  readonly newestBytes?: number | undefined;
}
interface OutputPage {
  /** A piece ends inside a UTF-8 character only if its stream does. */
  readonly pieces: readonly OutputPiece[];
  readonly next: Position;
  /** Comes only with the last of the output. */
  readonly end?: CommandEnd | undefined;
  /** Output was dropped, from a guest that cannot say where. */
  readonly truncated?: boolean | undefined;
  /** From `start`, where the guest picks its own ids. It replaces the spec's. */
  readonly jobId?: string | undefined;
}
interface OutputPiece {
  readonly type: "stdout" | "stderr";
  readonly data: Uint8Array<ArrayBuffer>;
  readonly skippedBytes: number;
  readonly next: Position;
}
interface GuestJobs {
  /** Runs it at most once, and gives its first page. After an abort, an attended job has been fenced or cancelled. */
  start(spec: JobSpec, plan: ReadPlan, signal: Signal): Promise<OutputPage>;
  read(jobId: string, from: Position, plan: ReadPlan, signal: Signal): Promise<OutputPage>;
  /** A job that had ended keeps its ending; `leftovers` says what becomes of the processes that it left. */
  cancel(jobId: string, leftovers: "keep" | "end", signal: Signal): Promise<CommandEnd>;
  /** The caller of an attended job is still there, though not reading. */
  keepAlive(jobId: string): Promise<void>;
  /** The caller of an attended job has all that it wants, so the output may go. */
  release(jobId: string, outputBytes: number): void;
  /** Null closes standard input. */
  write(jobId: string, data: Uint8Array | null, signal: Signal): Promise<void>;
  list(signal: Signal): Promise<JobInfo[]>;
  /** Whether a port listens inside, or with `httpPath` answers with 2xx or 3xx. */
  probePort(port: number, httpPath: string | undefined, signal: Signal): Promise<PortProbe>;
}
type PortProbe = "closed" | "loopback-only" | "open";
type ByteSource = Uint8Array | AsyncIterable<Uint8Array>;
/** Paths are as the caller gave them. An archive is a tar. */
interface GuestFiles {
  read(path: string, range: {
    offset: number;
    length?: number | undefined;
  }, signal: Signal): AsyncIterable<Uint8Array>;
  write(path: string, content: ByteSource, mode: number | undefined, signal: Signal): Promise<void>;
  writeMany(files: ReadonlyMap<string, Uint8Array>, signal: Signal): Promise<void>;
  stat(path: string, signal: Signal): Promise<FileInfo | undefined>;
  list(path: string, recursive: boolean, signal: Signal): Promise<FileInfo[]>;
  mkdir(path: string, signal: Signal): Promise<void>;
  remove(path: string, recursive: boolean, signal: Signal): Promise<void>;
  rename(from: string, to: string, signal: Signal): Promise<void>;
  /** Merges the archive into a folder, which gets `mode` if it is new. */
  unpack(path: string, archive: AsyncIterable<Uint8Array>, mode: number, signal: Signal): Promise<void>;
  pack(path: string, signal: Signal): AsyncIterable<Uint8Array>;
}
//#endregion
//#region packages/core/src/drivers/channel.d.ts
/**
 * Runs shell text in one sandbox. A call is sent once. It fails like a driver's method, with SANDBOX_GONE or
 * SANDBOX_UNREACHABLE wherever the sandbox may have ended: the core then looks it up. Once a request may have reached a
 * relay, its `effect` is "unknown".
 */
interface Channel {
  readonly limits: ChannelLimits;
  /** Where commands start; made if it is missing. Default: where the channel's shell starts. */
  readonly workdir?: string | undefined;
  /**
   * Gives all that the script wrote to standard output, or fails: never a part. Standard error and the exit status
   * mean nothing. The script suits a new shell and a reused one alike: it does not exit, and reads only `input`.
   */
  run(request: ChannelRequest, signal: AbortSignal): Promise<Uint8Array>;
  /**
   * Only where the backend ends whatever a call leaves running: starts a script that lasts as long as the sandbox,
   * and does not wait for it. Safe to repeat.
   */
  launch?(script: string, signal: AbortSignal): Promise<void>;
  /** An idle channel must not keep the process alive, closed or not. */
  close?(): Promise<void>;
}
interface ChannelRequest {
  /** For logs: "init", "identify", "start", "resolve", "poll", "watch", "cancel", "read", "stage" and so on. */
  readonly operation: string;
  /** POSIX sh with no NUL. It holds commands and secrets, so keep it out of errors and logs. */
  readonly script: string;
  /** The script's standard input. Given only to a channel with `inputBytes`. */
  readonly input?: Uint8Array | undefined;
  /** When the core will give up on this call. */
  readonly timeoutMs: number;
}
/** The core pages, chunks and queues to fit these. */
interface ChannelLimits {
  /** The longest script in UTF-8. At least 48 KiB. */
  readonly scriptBytes: number;
  /** The longest output. At least 64 KiB. */
  readonly replyBytes: number;
  /** The longest `input`, where the channel has a faster way for bulk bytes than the script's text. */
  readonly inputBytes?: number | undefined;
  /** False where only printable ASCII survives. Line ends may then be rewritten, and other text may come around it. */
  readonly binaryReplies: boolean;
  /** The longest that one call may take. */
  readonly callMs: number;
  /** At least 4. */
  readonly concurrentCalls: number;
}
//#endregion
//#region packages/core/src/drivers/driver.d.ts
/**
 * A sandbox's life on one backend. A method sends its request once and stops when `signal` aborts: retries, waiting
 * and cleanup are the core's. It fails with a SandboxError whose `effect` is "none" only if the request provably never
 * took effect, and whose `retryable` says that the trouble may pass.
 */
type Driver<C extends Capability = Capability> = DriverBase<C> & ({
  /** Sends no request. The core keeps one channel for each sandbox that it talks to. */channel(id: string): Channel;
  guest?: undefined;
} | {
  /** In place of the shell guest, for a backend that cannot run shell text. It gives no `traits.recovery`. */guest(target: GuestTarget): Guest;
  channel?: undefined;
});
interface DriverBase<C extends Capability> {
  /** Provider and runtime, such as "local:docker". Refs carry it. */
  readonly name: string;
  /** "pause", "ports" and "snapshots" need their methods below. */
  readonly capabilities: readonly C[];
  readonly traits: Omit<Traits, "recovery">;
  readonly budgets?: Partial<Budgets>;
  /** The longest label that the backend stores. At least 64; default 1,024. */
  readonly maxLabelLength?: number;
  /** For a backend that makes two sandboxes of a create that reaches it twice. The core then looks for a twin. */
  readonly mayMakeTwins?: boolean;
  /** For a backend on which any call boots a machine: only the guest can tell a sandbox from a blank one. */
  readonly bootsOnCall?: {
    idComesFromName(id: string): boolean;
  };
  /** Throws for a combination of options that the backend cannot honour. Sends no request. */
  check?(spec: SandboxSpec): void;
  /** Slow work that sandboxes share, such as pulling an image. It has no deadline but the caller's signal. */
  prepare?(spec: SandboxSpec, signal: AbortSignal): Promise<void>;
  /** With `atomicNames`, a `nameKey` that is taken fails with CONFLICT. */
  create(spec: SandboxSpec, signal: AbortSignal): Promise<SandboxRecord>;
  /** A second step of create, which is safe to repeat and also follows a create whose reply was lost. */
  boot?(id: string, signal: AbortSignal): Promise<void>;
  /** Undefined only when there is no such sandbox. Wakes nothing. */
  get(id: string, signal: AbortSignal): Promise<SandboxRecord | undefined>;
  /** Every page. The query may be ignored: the core picks by label. */
  find(query: SandboxQuery, signal: AbortSignal): Promise<SandboxRecord[]>;
  /** Resolves once the delete is accepted, or there is nothing to delete. */
  delete(id: string, signal: AbortSignal): Promise<void>;
  /** What `workload: {}` runs. */
  entrypoint?(id: string, signal: AbortSignal): Promise<readonly string[]>;
  /** Undefined for a port that was not declared at create. */
  port?(id: string, guestPort: number, signal: AbortSignal): Promise<PortAddress | undefined>;
  /** Both are safe to repeat. */
  pause?(id: string, signal: AbortSignal): Promise<void>;
  resume?(id: string, signal: AbortSignal): Promise<void>;
  /** Gives the backend's id for it. The guest's folder under /tmp must be part of it, as it holds the sandbox's env. */
  snapshot?(id: string, signal: AbortSignal): Promise<string>;
  deleteSnapshot?(snapshotId: string, signal: AbortSignal): Promise<void>;
  close?(): Promise<void>;
}
/** Validated, and holding only what the driver's capabilities allow. */
interface SandboxSpec {
  /** Store it where `find` can read it. It holds letters, digits, "_" and "-". */
  readonly label: string;
  /** Random hex that is part of the label, and differs for every create. */
  readonly token: string;
  /** For a named sandbox: 32 hex digits that stand for its scope and name. */
  readonly nameKey?: string | undefined;
  readonly ttlMs: number;
  readonly image?: string | undefined;
  readonly cpus?: number | undefined;
  readonly memoryMb?: number | undefined;
  readonly egress: "deny" | "allow" | {
    readonly domains: readonly string[];
  } | undefined;
  readonly ports: readonly number[];
  /** Host paths are absolute and exist. */
  readonly mounts: readonly (Mount & {
    readOnly: boolean;
  })[];
  readonly snapshotId?: string | undefined;
  readonly endWithProcess: boolean;
}
interface SandboxQuery {
  readonly token?: string | undefined;
  readonly nameKey?: string | undefined;
}
interface SandboxRecord {
  /** Up to 128 letters, digits, "_" and "-". */
  readonly id: string;
  readonly state: SandboxState;
  /** It is "terminated" to its users, but the backend has not finished with it, so `terminate` goes on waiting. */
  readonly ending?: boolean | undefined;
  readonly label?: string | undefined;
  readonly createdAt?: Date | undefined;
  readonly expiresAt?: Date | undefined;
  readonly image?: string | undefined;
  readonly ports?: readonly number[] | undefined;
}
//#endregion
//#region packages/core/src/drivers/driver-context.d.ts
/** What the core lends a driver, for steps that take more than one request. */
interface DriverContext {
  readonly scope: string;
  /** The driver's defaults under the caller's choices. Not yet known while the driver is being made. */
  budgets(): Budgets;
  /** Never throws. */
  emit(event: ProviderEvent): void;
  /** For what is safe to repeat: gives each try `requestMs`, and retries with backoff for `retryMs`. */
  read<T>(operation: string, request: (signal: AbortSignal) => Promise<T>, signal?: AbortSignal): Promise<T>;
  /** For what is not: sends it again only after a failure that provably had no effect. `waitMs` adds to `requestMs`. */
  write<T>(operation: string, request: (signal: AbortSignal) => Promise<T>, signal?: AbortSignal, waitMs?: number): Promise<T>;
  /** Repeats `check`, ever more slowly, until it gives a value. Gives undefined after `timeoutMs`. */
  poll<T>(check: () => Promise<T | undefined>, options: {
    timeoutMs: number;
    maxIntervalMs?: number;
    signal?: AbortSignal | undefined;
  }): Promise<T | undefined>;
}
//#endregion
//#region packages/core/src/drivers/define-provider.d.ts
/** Makes a provider from a driver. `options` are the caller's, less those that only the driver knows. */
declare function defineProvider<const C extends Capability = never>(createDriver: (context: DriverContext) => Driver<C>, options?: ProviderOptions): SandboxProvider<C>;
//#endregion
export { Channel, ChannelLimits, ChannelRequest, Driver, DriverContext, SandboxErrorDetails, SandboxQuery, SandboxRecord, SandboxSpec, defineProvider };