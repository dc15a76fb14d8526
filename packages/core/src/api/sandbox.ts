import type { Capability } from "./capability.ts";
import type { Command, CommandEnd, CommandResult, OutputChunk, RunOptions, StartOptions } from "./command.ts";
import type { Files } from "./files.ts";
import type { Job, JobInfo } from "./job.ts";
import type { CallOptions } from "./provider-options.ts";

/** What the backend says of a sandbox. */
export type SandboxState = "starting" | "running" | "paused" | "terminated" | "unknown";

/** The backend's record of a sandbox. */
export interface SandboxInfo {
  /** For `provider.get` and `provider.terminate`. */
  readonly id: string;
  /** The name given to `getOrCreate`, unless it was too long for the backend's label. */
  readonly name?: string;
  /** As of this call. */
  readonly state: SandboxState;
  /** Absent if the backend does not say. */
  readonly createdAt?: Date;
  /** Absent if the backend does not say. */
  readonly expiresAt?: Date;
  /** Those given at create. Absent if there were none. */
  readonly labels?: Readonly<Record<string, string>>;
}

/** A handle on one sandbox. `Sandbox<"ports">` is one that has at least that capability. */
export type Sandbox<C extends Capability = never> = SandboxBase & Pick<SandboxExtras, SandboxMethods<C>>;
type SandboxMethods<C> = C extends "ports"
  ? "port"
  : C extends "pause"
    ? "pause" | "resume"
    : C extends "snapshots"
      ? "snapshot"
      : C extends "extend"
        ? "extend"
        : never;

/** The methods that need a capability. */
export interface SandboxExtras {
  /**
   * Where this host reaches a port that was declared at create. Needs "ports".
   *
   * @example
   * const { url } = await box.port(3000);
   */
  port(guestPort: number, options?: CallOptions): Promise<PortAddress>;
  /** Until `resume`, a call is `SANDBOX_PAUSED`. Files stay, and with `traits.pauseKeepsProcesses` so do jobs. Needs "pause". */
  pause(options?: CallOptions): Promise<void>;
  /** Lets a paused sandbox go on. Needs "pause". */
  resume(options?: CallOptions): Promise<void>;
  /** Saves the files and `env`, and gives an opaque string for `create({ snapshot })`. Needs "snapshots". */
  snapshot(options?: CallOptions): Promise<string>;
  /**
   * Makes it live for at least `ttlMs` from now, up to `traits.maxTtlMs` after its creation. Never shortens its life,
   * and is safe to repeat. Gives the new expiry. Needs "extend".
   *
   * @example
   * await box.extend(30 * 60_000);
   */
  extend(ttlMs: number, options?: CallOptions): Promise<Date>;
}

/** Disposal terminates a sandbox that came from `create`; on any other handle it only lets go. */
export interface SandboxBase extends AsyncDisposable {
  /** The backend's id, for `provider.get` and `provider.terminate`. */
  readonly id: string;
  /** Identifies the machine behind the id. */
  readonly generation: string;
  /** An opaque, versioned, URL-safe string with no secret in it, for `connect` in any process. */
  readonly ref: string;
  /** When its lifetime ends, even with no client alive. `info` brings it up to date after another process's `extend`. */
  readonly expiresAt: Date;
  /** The absolute folder that commands start in and relative paths resolve against. */
  readonly workdir: string;
  /** Reads, writes and copies its files. */
  readonly files: Files;
  /**
   * Runs a command to its end, at most once. A non-zero exit and a timeout are results, not errors.
   *
   * @example
   * const { ok, stdout } = await box.run("npm test", { cwd: "project", timeoutMs: 60_000 });
   * await box.run(["grep", "-r", "text that no shell reads", "."]);
   */
  run(command: Command, options?: RunOptions): Promise<CommandResult>;
  /**
   * Output as it comes, then one "end". Leaving the loop early cancels the command, unless it has an `idempotencyKey`.
   *
   * @example
   * for await (const event of box.stream("npm test")) {
   *   if (event.type === "end") console.log(event.exitCode);
   *   else process[event.type].write(event.data);
   * }
   */
  stream(command: Command, options?: RunOptions): AsyncIterable<OutputChunk | CommandEnd>;
  /**
   * A job that goes on without its caller. No timeout unless one is given.
   *
   * @example
   * const server = await box.start("python3 -m http.server 8000");
   * await server.waitFor({ port: 8000 });
   * await server.cancel();
   */
  start(command: Command, options?: StartOptions): Promise<Job>;
  /** A handle on a job that any process started, by its id or its key. Sends no request. The workload's id is "workload". */
  job(key: string | { idempotencyKey: string }): Job;
  /** The commands that this sandbox has run or is running. */
  jobs(options?: CallOptions): Promise<JobInfo[]>;
  /**
   * One HTTP request to a server inside, with nothing declared at create. It is sent once, so a redirect is returned
   * and not followed. If nothing listens, it fails with `GUEST_REFUSED` and no effect.
   *
   * @example
   * const response = await box.fetch(3000, "/api/items", { method: "POST", body: "milk" });
   */
  fetch(guestPort: number, path: string, init?: RequestInit): Promise<Response>;
  /**
   * Listens on this host's loopback and carries TCP to a port inside, until it is closed or this handle terminates the
   * sandbox. `hostPort` is by default any that is free.
   *
   * @example
   * await using preview = await box.forward(5173);
   * console.log(`Open ${preview.url}`);
   */
  forward(guestPort: number, options?: CallOptions & { hostPort?: number | undefined }): Promise<PortForward>;
  /** Asks the backend about this sandbox. */
  info(options?: CallOptions): Promise<SandboxInfo>;
  /** Ends the sandbox, and resolves once it is seen gone. One that was already gone is a success. */
  terminate(options?: CallOptions): Promise<void>;
}

/** Where this host reaches a sandbox's port. */
export interface PortAddress {
  /** A loopback address. */
  readonly host: string;
  /** The host's port, not the sandbox's. */
  readonly port: number;
  /** `http://host:port`. */
  readonly url: string;
}

/** A port of this host that leads into a sandbox. It keeps the process alive until it is closed. */
export interface PortForward extends PortAddress, AsyncDisposable {
  /** Stops listening, and cuts the connections that are open. */
  close(): Promise<void>;
}
