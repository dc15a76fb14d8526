import type { Command, CommandEnd, TerminalSize } from "../api/command.ts";
import type { FileInfo } from "../api/files.ts";
import type { JobInfo } from "../api/job.ts";
import type { ArchiveEntry } from "../formats/archive.ts";
import type { Position } from "../formats/cursor.ts";
import type { HeldScript, HoldRequest } from "./channel.ts";

export type { Position };

type Signal = AbortSignal | undefined;

export interface GuestTarget {
  readonly id: string;
  /** Absent until the guest has been identified. With it, a call on any other machine is SANDBOX_GONE. */
  readonly generation?: string | undefined;
}

/**
 * Jobs and files inside one sandbox. Input is already validated. But for the two probes, a method does its own
 * retrying and recovery, and its errors are final.
 */
export interface Guest {
  /** Throws UNSUPPORTED, sending nothing, for a create that needs more than this guest has. */
  check?(needs: { env: boolean; workload: boolean; reuse: boolean; from?: boolean; onCreate?: boolean }): void;
  /** One probe that makes a new or restored machine this sandbox. Safe to repeat: the first one decides. */
  init(setup: GuestSetup, signal: AbortSignal): Promise<GuestIdentity>;
  /** One probe. "blank": no `init` has reached this machine. "replaced": one did, but the machine is another now. */
  identify(signal: AbortSignal): Promise<GuestIdentity | "blank" | "replaced">;
  /** Ends the create, for those who wait in `getOrCreate`. Needed only while the identity is not `ready`. */
  markReady(signal: Signal): Promise<void>;
  /** Says that the creator is still at work, so that nobody takes the name over. Safe to repeat. */
  noteSetUp?(signal: Signal): Promise<void>;
  /** Says that a pause is coming, after which the same disk may be in another machine. Safe to repeat. */
  notePause?(signal: Signal): Promise<void>;
  /** The `env` that the sandbox was given, for a create `from` it. */
  readEnv?(signal: Signal): Promise<Record<string, string>>;
  /** The channel's `hold`, tried once. Undefined where the channel has none. */
  hold?(request: HoldRequest, signal: AbortSignal): Promise<HeldScript | undefined>;
  readonly jobs: GuestJobs;
  readonly files: GuestFiles;
}

export interface GuestSetup {
  readonly token: string;
  readonly name?: string | undefined;
  /** Laid over the env of a restored snapshot. */
  readonly env: Readonly<Record<string, string>>;
  readonly expiresAt: Date;
  /** False when files or a workload are still to come. */
  readonly ready: boolean;
  /** Its set-up may take any time, and no lookup by name may give it out before that has ended. */
  readonly withheld?: true | undefined;
  /** The sandbox's generation before a snapshot restarted its machine. It gives way, as if it had been restored. */
  readonly supersedes?: string | undefined;
}

export interface GuestIdentity {
  /** Up to 64 letters, digits, "_" and "-". */
  readonly generation: string;
  readonly workdir: string;
  readonly ready: boolean;
  /** While not `ready`: the time since `init` or the last `noteSetUp`. A 0.1.0 guest does not say. */
  readonly creatorSilentMs?: number | undefined;
  /** Those of the `init` that decided, where the guest can keep them. */
  readonly token?: string | undefined;
  readonly name?: string | undefined;
  readonly expiresAt?: Date | undefined;
  readonly withheld?: true | undefined;
}

// ---- Jobs

export interface JobSpec {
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
  /** Given only to a guest whose jobs have `resize`. */
  readonly terminal?: TerminalSize | undefined;
}

export interface ReadPlan {
  /** How long the guest may wait for `until`. It may answer sooner. */
  readonly waitMs: number;
  readonly until: "output" | "end";
  /** The reader keeps only this many of each stream's newest bytes, so older ones may be skipped. */
  readonly newestBytes?: number | undefined;
  /** The job waits for this reader, as on a pipe, where the guest can do that. Given from `start` on, or never. */
  readonly paces?: boolean | undefined;
}

export interface OutputPage {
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

export interface OutputPiece {
  readonly type: "stdout" | "stderr";
  readonly data: Uint8Array<ArrayBuffer>;
  readonly skippedBytes: number;
  readonly next: Position;
}

export interface GuestJobs {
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
  /** `name` is such as "SIGINT". */
  signal?(jobId: string, name: string, signal: Signal): Promise<void>;
  resize?(jobId: string, size: TerminalSize, signal: Signal): Promise<void>;
  list(signal: Signal): Promise<JobInfo[]>;
  /** Whether a port listens inside, or with `httpPath` answers with 2xx or 3xx. */
  probePort(port: number, httpPath: string | undefined, signal: Signal): Promise<PortProbe>;
}

export type PortProbe = "closed" | "loopback-only" | "open";

// ---- Files

export type ByteSource = Uint8Array | AsyncIterable<Uint8Array>;

export interface FileRange {
  readonly offset: number;
  readonly length?: number | undefined;
  /** To be told early how many bytes will come, where the guest knows. It may throw, to refuse them. */
  readonly onSize?: ((bytes: number) => void) | undefined;
}

/** What a listing may leave out. The core removes it from the result in any case. */
export interface ListBounds {
  readonly depth?: number | undefined;
  /** Each is a bare name, or a path that starts with "./". `*` and `?` never match a slash. */
  readonly exclude?: readonly string[] | undefined;
}

export interface FolderQuery {
  /** As in `ListBounds`. */
  readonly exclude: readonly string[];
  /** Told of a file that kept shrinking, so that its copy ends in zeros. */
  onTorn(path: string): void;
}

/** Paths are as the caller gave them. An archive is a tar. */
export interface GuestFiles {
  read(path: string, range: FileRange, signal: Signal): AsyncIterable<Uint8Array>;
  write(path: string, content: ByteSource, mode: number | undefined, signal: Signal): Promise<void>;
  writeMany(files: ReadonlyMap<string, Uint8Array>, signal: Signal): Promise<void>;
  stat(path: string, signal: Signal): Promise<FileInfo | undefined>;
  list(path: string, recursive: boolean, signal: Signal, bounds?: ListBounds): Promise<FileInfo[]>;
  mkdir(path: string, signal: Signal): Promise<void>;
  remove(path: string, recursive: boolean, signal: Signal): Promise<void>;
  rename(from: string, to: string, signal: Signal): Promise<void>;
  /** Merges the archive into a folder, which gets `mode` if it is new. */
  unpack(path: string, archive: AsyncIterable<Uint8Array>, mode: number, signal: Signal): Promise<void>;
  pack(path: string, signal: Signal): AsyncIterable<Uint8Array>;
  /** As `pack`, but with holes, and while files change. Where it is missing or UNSUPPORTED, `pack` is used. */
  readFolder?(path: string, query: FolderQuery, signal: Signal): AsyncIterable<ArchiveEntry>;
  /**
   * Merges entries into a folder, with their holes, and changes nothing unless they all come. None of them leads
   * outside the folder, which is the entry ".". Without it, `files.extract` is UNSUPPORTED.
   */
  writeFolder?(path: string, entries: AsyncIterable<ArchiveEntry>, signal: Signal): Promise<void>;
}
