import { SandboxError } from "@sandport/core";
import * as z from "zod/mini";

/** Frameworks leave these to the sandbox, and a model cannot be trusted to set them. */
export interface CommandLimits {
  /** For a command that brings no timeout of its own. Default 2 minutes. */
  timeoutMs?: number | undefined;
  /** How much of a command's output the model gets. The end is kept. Default 30,000. */
  maxOutputChars?: number | undefined;
  /**
   * Where the provider has "extend", how long the sandbox has left to live after each use. 0 never extends it. Default
   * 15 minutes for a sandbox that the adapter makes with no `ttlMs`, and 0 for any other.
   */
  keepAliveMs?: number | undefined;
}

export interface Limits {
  readonly timeoutMs: number;
  readonly maxOutputChars: number;
  readonly keepAliveMs?: number | undefined;
}

const aboveZero = "must be a whole number above zero";
const amount = z.int(aboveZero).check(z.positive(aboveZero));
const fromZero = "must be a whole number, zero or more";
const limits = z.object(
  {
    timeoutMs: z._default(amount, 120_000),
    maxOutputChars: z._default(amount, 30_000),
    keepAliveMs: z.optional(z.int(fromZero).check(z.gte(0, fromZero))),
  },
  "must be an object",
);

/** Checks an adapter's options, of which it takes those in `known`. Any other is refused, as everywhere in sandport. */
export function parseLimits(options: CommandLimits, known: string[] = Object.keys(limits.shape)): Limits {
  const parsed = limits.safeParse(options);
  if (!parsed.success) {
    const problems = parsed.error.issues.map(({ path, message }) => `${["options", ...path].join(".")} ${message}.`);
    throw new SandboxError("INVALID_INPUT", problems.join(" "), { effect: "none" });
  }
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    const message = `options.${unknown} is not an option. The options are ${known.join(", ")}.`;
    throw new SandboxError("UNSUPPORTED", message, { effect: "none" });
  }
  return parsed.data;
}
