import { SandboxError } from "@sandport/core";
import * as z from "zod/mini";
import type { CellOptions } from "./types.ts";

/** The longest that a job may be given. */
export const TEN_YEARS_MS = 10 * 365 * 24 * 60 * 60 * 1000;

const limit = (error: string): { error: string; params: { limit: true } } => ({ error, params: { limit: true } });
const text = z.string("must be a string");
const filled = text.check(z.minLength(1, "must not be empty"));
const signal = z.optional(z.instanceof(AbortSignal, { error: "must be an AbortSignal" }));
const options = <T extends z.core.$ZodLooseShape>(shape: T): z.ZodMiniObject<T, z.core.$strict> =>
  z.strictObject(shape, {
    error: ({ code }) =>
      code === "unrecognized_keys" ? `The options are ${Object.keys(shape).join(", ")}` : "must be an object",
  });

export const callOptions = options({ signal });

export const contextOptions = options({
  signal,
  language: z.optional(z.enum(["python", "javascript"], 'must be "python" or "javascript"')),
  name: z.optional(filled.check(z.refine((name) => [...name].length <= 256, limit("must be at most 256 characters")))),
  cwd: z.optional(filled),
});

export const cellOptions = options({
  signal,
  timeoutMs: z.optional(
    z.number("must be a number of milliseconds above zero").check(
      z.positive("must be a number of milliseconds above zero"),
      z.refine((ms) => ms <= TEN_YEARS_MS, limit("must be at most ten years")),
    ),
  ),
  idempotencyKey: z.optional(filled),
  onOutput: z.optional(z.custom<CellOptions["onOutput"]>((value) => typeof value === "function", "must be a function")),
});

export const cellCode = text.check(
  z.refine((code) => Buffer.byteLength(code) <= 1024 * 1024, limit("must be at most 1 MiB; put data in a file")),
);

/** Parses what a caller passed as `name`, with the codes that a sandbox's own methods give. */
export function parse<T>(schema: z.ZodMiniType<T>, value: unknown, name: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const issue = result.error.issues[0] as z.core.$ZodIssue;
  const field = [name, ...issue.path].join(".");
  if (issue.code === "unrecognized_keys") {
    const message = `${field}.${issue.keys[0]} is not an option. ${issue.message}.`;
    throw new SandboxError("UNSUPPORTED", message, { effect: "none" });
  }
  const code = issue.code === "custom" && issue.params?.limit ? "LIMIT_EXCEEDED" : "INVALID_INPUT";
  throw new SandboxError(code, `${field} ${issue.message}.`, { effect: "none" });
}
