import type { DriverContext } from "../drivers/driver-context.ts";
import type { Guest } from "../guest/guest.ts";
import type { SandboxBase } from "../sandbox/sandbox.ts";
import { parseInput } from "../validation/parse-input.ts";
import * as schemas from "../validation/schemas.ts";
import type { Command } from "./command.ts";
import { execute } from "./follow.ts";
import type { Job } from "./job.ts";
import { jobHandle } from "./job-handle.ts";
import { type ParsedCommand, parseCommand } from "./job-spec.ts";
import { eventsOf, resultOf, UNTIL_OUTPUT, untilEnd } from "./output.ts";

export interface CommandHost {
  readonly sandboxId: string;
  readonly guest: Guest;
  readonly context: DriverContext;
  /** Whether the host reaches this guest port from outside, so that a server on the guest's loopback alone is missed. */
  needsOutsideListener?(guestPort: number): Promise<boolean>;
}

export function createCommands(host: CommandHost): Pick<SandboxBase, "run" | "stream" | "start" | "job" | "jobs"> {
  return {
    async run(command, options) {
      const { spec, maxOutputBytes, signal } = parseCommand("run", command, options);
      return resultOf(execute(host, spec, untilEnd(maxOutputBytes), signal), maxOutputBytes);
    },
    async *stream(command, options) {
      const { spec, signal } = parseCommand("run", command, options);
      yield* eventsOf(execute(host, spec, UNTIL_OUTPUT, signal));
    },
    start: async (command, options) => start(host, parseCommand("start", command, options)),
    job: (id) => jobHandle(host, parseInput(schemas.id, id, "id")),
    jobs: async (options) => host.guest.jobs.list(schemas.signalOf(options)),
  };
}

export function startWorkload(host: CommandHost, command: Command, signal: AbortSignal | undefined): Promise<Job> {
  const parsed = parseCommand("start", command, { signal });
  return start(host, { ...parsed, spec: { ...parsed.spec, id: "workload" } });
}

async function start(host: CommandHost, { spec, maxOutputBytes, signal }: ParsedCommand): Promise<Job> {
  const { jobId = spec.id } = await host.guest.jobs.start(spec, { waitMs: 0, until: "end", newestBytes: 0 }, signal);
  return jobHandle(host, jobId, maxOutputBytes);
}
