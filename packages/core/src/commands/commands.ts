import * as z from "zod/mini";
import type { Command } from "../api/command.ts";
import type { Job } from "../api/job.ts";
import { parseInput } from "../api/parse-input.ts";
import type { SandboxBase } from "../api/sandbox.ts";
import * as schemas from "../api/schemas.ts";
import { newJobId } from "../formats/job-id.ts";
import { execute } from "./follow.ts";
import type { CommandHost } from "./host.ts";
import { jobHandle } from "./job-handle.ts";
import { type ParsedCommand, parseCommand } from "./job-spec.ts";
import { eventsOf, resultOf, UNTIL_OUTPUT, untilEnd } from "./output.ts";

const jobKey = z.strictObject({ idempotencyKey: schemas.freeText }, "must be a job's id or { idempotencyKey }");

export function createCommands(host: CommandHost): Pick<SandboxBase, "run" | "stream" | "start" | "job" | "jobs"> {
  return {
    async run(command, options) {
      const { spec, maxOutputBytes, signal } = parseCommand("run", command, options);
      return resultOf(execute(host, spec, untilEnd(maxOutputBytes), signal), maxOutputBytes);
    },
    async *stream(command, options) {
      const { spec, signal } = parseCommand("run", command, options);
      yield* eventsOf(execute(host, spec, { ...UNTIL_OUTPUT, paces: spec.attended }, signal));
    },
    start: async (command, options) => start(host, parseCommand("start", command, options)),
    job: (key) => jobHandle(host, jobIdOf(key)),
    jobs: async (options) => host.guest.jobs.list(schemas.signalOf(options)),
  };
}

function jobIdOf(key: unknown): string {
  if (typeof key !== "object" || key === null) return parseInput(schemas.id, key, "id");
  return newJobId(parseInput(jobKey, key, "key").idempotencyKey);
}

export function startWorkload(host: CommandHost, command: Command, signal: AbortSignal | undefined): Promise<Job> {
  const parsed = parseCommand("start", command, { signal });
  return start(host, { ...parsed, spec: { ...parsed.spec, id: "workload" } });
}

async function start(host: CommandHost, { spec, maxOutputBytes, signal }: ParsedCommand): Promise<Job> {
  const { jobId = spec.id } = await host.guest.jobs.start(spec, { waitMs: 0, until: "end", newestBytes: 0 }, signal);
  return jobHandle(host, jobId, maxOutputBytes);
}
