import type { Command, CommandEnd, CommandResult, OutputChunk, RunOptions, StartOptions } from "../commands/command.ts";
import type { Job, JobInfo } from "../commands/job.ts";
import type { Files } from "../files/files.ts";
import type { Capability } from "../provider/capability.ts";
import type { CallOptions } from "../provider/provider-options.ts";

export type SandboxState = "starting" | "running" | "paused" | "terminated" | "unknown";

export interface SandboxInfo {
  readonly id: string;
  readonly name?: string;
  readonly state: SandboxState;
  readonly createdAt?: Date;
  readonly expiresAt?: Date;
}

export type Sandbox<C extends Capability = never> = SandboxBase & Pick<SandboxExtras, SandboxMethods<C>>;
type SandboxMethods<C> = C extends "ports"
  ? "port"
  : C extends "pause"
    ? "pause" | "resume"
    : C extends "snapshots"
      ? "snapshot"
      : never;

export interface SandboxExtras {
  port(guestPort: number, options?: CallOptions): Promise<PortAddress>;
  pause(options?: CallOptions): Promise<void>;
  resume(options?: CallOptions): Promise<void>;
  /** An opaque string for `create({ snapshot })`. */
  snapshot(options?: CallOptions): Promise<string>;
}

/** Disposal terminates a sandbox that came from `create`; on any other handle it only lets go. */
export interface SandboxBase extends AsyncDisposable {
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

export interface PortAddress {
  readonly host: string;
  readonly port: number;
  readonly url: string;
}
