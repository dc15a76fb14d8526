import type { DriverContext } from "../drivers/driver-context.ts";
import type { Guest } from "../guest/guest.ts";
import type { SandboxBase } from "../sandbox/sandbox.ts";
import type { Command } from "./command.ts";
import type { Job } from "./job.ts";

export interface CommandHost {
  readonly sandboxId: string;
  readonly guest: Guest;
  readonly context: DriverContext;
  /** Whether the host reaches this guest port from outside, so that a server on the guest's loopback alone is missed. */
  needsOutsideListener?(guestPort: number): Promise<boolean>;
}

export function createCommands(_host: CommandHost): Pick<SandboxBase, "run" | "stream" | "start" | "job" | "jobs"> {
  throw new Error("in progress");
}

export function startWorkload(_host: CommandHost, _command: Command, _signal: AbortSignal | undefined): Promise<Job> {
  throw new Error("in progress");
}

/** The newest lines that a job has written so far, both streams together. */
export function lastLines(_host: CommandHost, _jobId: string, _count: number): Promise<string[]> {
  throw new Error("in progress");
}
