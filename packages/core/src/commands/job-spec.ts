import * as z from "zod/mini";
import type { JobSpec } from "../guest/guest.ts";
import { newJobId } from "../guest/jobs/job-id.ts";
import { limit, parseInput } from "../validation/parse-input.ts";
import * as schemas from "../validation/schemas.ts";

export const DEFAULT_OUTPUT_BYTES = 16 * 1024 * 1024;
const DEFAULT_TIMEOUT_MS = 10 * 60 * 1000;
/** All that the guest keeps, and within the longest string that Node can make. */
const MOST_OUTPUT_BYTES = 256 * 1024 * 1024;

const runFields = {
  signal: z.optional(schemas.signal),
  cwd: z.optional(schemas.path),
  env: z.optional(schemas.commandEnv),
  inheritEnv: z.optional(schemas.flag),
  stdin: z.optional(schemas.content),
  timeoutMs: z.optional(schemas.durationMs),
  idempotencyKey: z.optional(schemas.freeText),
  mergeOutput: z.optional(schemas.flag),
  maxOutputBytes: z.optional(
    schemas.count.check(
      z.refine((bytes) => bytes <= MOST_OUTPUT_BYTES, limit("must be at most 256 MiB; use stream() for more")),
    ),
  ),
  leftovers: z.optional(z.enum(["keep", "end"], 'must be "keep" or "end"')),
};
const runOptions = z.strictObject(runFields);
const startOptions = z.strictObject({ ...runFields, openStdin: z.optional(schemas.flag) });

export interface ParsedCommand {
  readonly spec: JobSpec;
  readonly maxOutputBytes: number;
  readonly signal: AbortSignal | undefined;
}

export function parseCommand(kind: "run" | "start", command: unknown, options?: unknown): ParsedCommand {
  const parsed = parseInput(schemas.command, command, "command");
  const given: z.infer<typeof startOptions> =
    options === undefined ? {} : parseInput(kind === "run" ? runOptions : startOptions, options, "options");
  const keyed = given.idempotencyKey !== undefined;
  const env = Object.entries(given.env ?? {}).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, value] as const],
  );
  const spec: JobSpec = {
    id: newJobId(given.idempotencyKey),
    keyed,
    attended: kind === "run" && !keyed,
    command: parsed,
    cwd: given.cwd,
    env: Object.fromEntries(env),
    inheritEnv: given.inheritEnv ?? true,
    stdin: typeof given.stdin === "string" ? Buffer.from(given.stdin) : given.stdin,
    openStdin: given.openStdin ?? false,
    timeoutMs: given.timeoutMs ?? (kind === "run" ? DEFAULT_TIMEOUT_MS : undefined),
    mergeOutput: given.mergeOutput ?? false,
    endLeftovers: given.leftovers === "end",
  };
  return { spec, maxOutputBytes: given.maxOutputBytes ?? DEFAULT_OUTPUT_BYTES, signal: given.signal };
}
