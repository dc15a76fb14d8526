import * as z from "zod/mini";
import { limit, parseInput } from "./parse-input.ts";

/** Linux refuses an argument or a variable of this size. */
const ARGUMENT_BYTES = 128 * 1024;
const SCRIPT_BYTES = 8 * 1024 * 1024;
const PATH_BYTES = 4096;
const LONGEST_MS = 10 * 365 * 24 * 60 * 60 * 1000;

const under = (bytes: number) => (value: string) => value.length < bytes && Buffer.byteLength(value) < bytes;

const text = z.string("must be a string").check(z.refine((value) => !value.includes("\0"), "must not contain NUL"));
const argument = text.check(
  z.refine(under(ARGUMENT_BYTES), limit("must be under 128 KiB; pass it in a file or on stdin")),
);

export const flag = z.boolean("must be true or false");
export const callback = <T>(): z.ZodMiniType<T> =>
  z.custom<T>((value) => typeof value === "function", "must be a function");
export const signal = z.instanceof(AbortSignal, { error: "must be an AbortSignal" });
const callOptions = z.strictObject({ signal: z.optional(signal) });

export const durationMs = z.number("must be a number of milliseconds above zero").check(
  z.positive("must be a number of milliseconds above zero"),
  z.refine((value) => value <= LONGEST_MS, limit("must be at most ten years")),
);
export const count = z.int("must be a whole number").check(z.nonnegative("must not be negative"));
export const port = z
  .int("must be a port number")
  .check(z.refine((value) => value >= 1 && value <= 65535, "must be a port from 1 to 65535"));

/** Safe in a URL and in a path. */
export const id = z
  .string("must be a string")
  .check(z.regex(/^[\w-]{1,128}$/, 'must be 1 to 128 letters, digits, "_" or "-"'));

/** A name, a scope or an idempotency key. */
export const freeText = z.string("must be a string").check(
  z.minLength(1, "must not be empty"),
  z.refine((value) => value.length <= 512 && [...value].length <= 256, limit("must be at most 256 characters")),
);

export const path = text.check(
  z.minLength(1, "must not be empty"),
  z.refine(under(PATH_BYTES), limit("must be under 4,096 bytes")),
);

export const content = z.custom<string | Uint8Array>(
  (value) => typeof value === "string" || value instanceof Uint8Array,
  "must be a string or a Uint8Array",
);

export const command = z.union(
  [
    text.check(
      z.refine((value) => /\S/.test(value), "must not be empty"),
      z.refine(under(SCRIPT_BYTES), limit("must be under 8 MiB; write it to a file and run that")),
    ),
    z.array(argument).check(
      z.refine((words) => Boolean(words[0]), "must name a program"),
      z.refine(
        (words) => words.reduce((bytes, word) => bytes + Buffer.byteLength(word) + 9, 0) <= 1024 * 1024,
        limit("must be at most 1 MiB in all; pass the rest in a file or on stdin"),
      ),
    ),
  ],
  "must be a script, or an array of a program and its arguments",
);

export const envName = z
  .string()
  .check(z.regex(/^[A-Za-z_]\w*$/, 'is no variable name: use letters, digits and "_", and no digit first'));

function environment<T extends string | null | undefined>(value: z.ZodMiniType<T>): z.ZodMiniType<Record<string, T>> {
  const sizes = (env: Record<string, T>): number[] =>
    Object.entries(env).map(([name, setting]) => Buffer.byteLength(`${name}=${setting}`));
  return z.pipe(
    // `process.env` is no plain object, and is what callers pass most.
    z.transform((env: unknown) => (env === process.env ? { ...env } : env)),
    z.record(envName, value, "must be an object of variables").check(
      z.refine(
        (env) => sizes(env).every((bytes) => bytes < ARGUMENT_BYTES),
        limit("must keep each name and value under 128 KiB together; pass it in a file"),
      ),
      z.refine(
        (env) => sizes(env).reduce((sum, bytes) => sum + bytes, 0) <= 512 * 1024,
        limit("must be at most 512 KiB in all; pass the rest in a file"),
      ),
    ),
  );
}

export const sandboxEnv = environment(z.optional(argument));
export const commandEnv = environment(z.nullish(argument));

const isPlainObject = (value: unknown): value is object =>
  typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));

/** Not a `z.record`, which would drop the key "__proto__". */
export const labels = z.pipe(
  z
    .custom<Record<string, string>>(
      (value) =>
        isPlainObject(value) && Object.entries(value).every(([key, text]) => key !== "" && typeof text === "string"),
      "must be an object of strings, with no empty key",
    )
    .check(z.refine((value) => under(16 * 1024)(JSON.stringify(value)), limit("must be under 16 KiB in all, as JSON"))),
  z.transform((value: Record<string, string>) => (Object.keys(value).length > 0 ? { ...value } : undefined)),
);

export const listOf = <T>(item: z.ZodMiniType<T>): z.ZodMiniType<T[]> =>
  z
    .array(item, "must be an array")
    .check(z.refine((items) => items.length <= 256, limit("must have at most 256 items")));

export const domains = listOf(
  z
    .string("must be a string")
    .check(
      z.regex(
        /^(?=.{1,253}$)(\*\.)?[\w-]+(\.[\w-]+)*$/,
        'must be a host name such as "example.com" or "*.example.com", not a URL',
      ),
    ),
);

export const fileMap = z.record(path, content, "must be an object of paths and contents");

export const waitCondition = z
  .strictObject({
    log: z.optional(
      z.union(
        [z.string().check(z.minLength(1, "must not be empty")), z.instanceof(RegExp)],
        "must be a string or a RegExp",
      ),
    ),
    times: z.optional(count.check(z.positive("must be above zero"))),
    port: z.optional(port),
    httpPath: z.optional(z.string().check(z.regex(/^\/[!-~]{0,2048}$/, 'must start with "/" and be URL-encoded'))),
    command: z.optional(command),
    timeoutMs: z.optional(durationMs),
  })
  .check(
    z.refine(
      (condition) =>
        [condition.log, condition.port, condition.command].filter((part) => part !== undefined).length === 1,
      "must have exactly one of log, port and command",
    ),
    z.refine((condition) => condition.times === undefined || condition.log !== undefined, "takes times only with log"),
    z.refine(
      (condition) => condition.httpPath === undefined || condition.port !== undefined,
      "takes httpPath only with port",
    ),
  );

export function signalOf(options: unknown = {}): AbortSignal | undefined {
  return parseInput(callOptions, options, "options").signal;
}
