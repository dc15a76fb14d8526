import type { SandboxProvider } from "@sandport/core";
import { parseInput } from "@sandport/core/internal";
import * as z from "zod/mini";
import type { Fault } from "./faults.ts";

/** A cloud's API on loopback. Its sandboxes really run commands. */
export interface Emulator<Options> extends AsyncDisposable {
  readonly url: string;
  /** For `gcp(emulator.options)` or `aws(emulator.options)`. */
  readonly options: Options;
  readonly requests: readonly { operation: string; method: string; path: string }[];
  /** Applies to the next `times` requests (default 1); `operation` is "create", "get", "list", "delete", "execute"... */
  inject(fault: Fault, options?: { operation?: string | undefined; times?: number | undefined }): void;
  clearFaults(): void;
  sandboxIds(): string[];
  /** Swaps the machine behind an id, as the cloud may. */
  replace(sandboxId: string): Promise<void>;
  close(): Promise<void>;
}

export interface EmulatorOptions<Runtime> {
  runtime?: Runtime | undefined;
  /** Added to every request. */
  latencyMs?: number | undefined;
  /** Where its sandboxes run. Default `local()`. */
  backing?: SandboxProvider | undefined;
}

export function parseEmulatorOptions<const Runtime extends string>(
  options: unknown,
  runtimes: readonly Runtime[],
): EmulatorOptions<Runtime> {
  const isProvider = (value: unknown): boolean => typeof value === "object" && value !== null && "create" in value;
  const schema = z.strictObject({
    runtime: z.optional(z.enum(runtimes, `must be one of ${runtimes.join(", ")}`)),
    latencyMs: z.optional(z.number().check(z.gte(0, "must not be negative"), z.lte(600_000, "must be at most 600000"))),
    backing: z.optional(z.custom<SandboxProvider>(isProvider, "must be a provider, such as local()")),
  });
  return parseInput(schema, options ?? {}, "options");
}
