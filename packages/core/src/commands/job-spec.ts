import * as z from "zod/mini";
import { limit, parseInput } from "../api/parse-input.ts";
import * as schemas from "../api/schemas.ts";
import type { JobSpec } from "../driver/guest.ts";
import { newJobId } from "../formats/job-id.ts";
import { DEFAULT_TERMINAL_SIZE, terminalSize } from "./terminal.ts";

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
  terminal: z.optional(z.union([schemas.flag, terminalSize], "must be true, false or { cols, rows }")),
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
  const terminal = given.terminal === true ? DEFAULT_TERMINAL_SIZE : given.terminal || undefined;
  const spec: JobSpec = {
    id: newJobId(given.idempotencyKey),
    keyed,
    attended: kind === "run" && !keyed,
    command: parsed,
    cwd: given.cwd,
    env: Object.fromEntries(env),
    inheritEnv: given.inheritEnv ?? true,
    stdin: typeof given.stdin === "string" ? Buffer.from(given.stdin) : given.stdin,
    openStdin: given.openStdin ?? (kind === "start" && terminal !== undefined),
    terminal,
    timeoutMs: given.timeoutMs ?? (kind === "run" ? DEFAULT_TIMEOUT_MS : undefined),
    mergeOutput: given.mergeOutput ?? false,
    endLeftovers: given.leftovers === "end",
  };
  return { spec, maxOutputBytes: given.maxOutputBytes ?? DEFAULT_OUTPUT_BYTES, signal: given.signal };
}
