import * as z from "zod/mini";
import { Refusal } from "./refusal.ts";

export const PROTOCOL_VERSION = 1;

const text = z.string().check(z.refine((value) => !value.includes("\0")));
const count = z.int().check(z.nonnegative());
/** Node fires a longer timer at once. */
const milliseconds = z.pipe(
  z.number().check(z.positive()),
  z.transform((ms) => Math.min(ms, 2 ** 31 - 1)),
);
const bytes = z.pipe(
  z.string().check(z.refine((value) => value.length % 4 === 0 && !/[^A-Za-z0-9+/]/.test(value.replace(/==?$/, "")))),
  z.transform((value) => Buffer.from(value, "base64")),
);
const replyBudget = z.nullish(z.int().check(z.positive()));

/** Times are by the client's clock. */
const terms = z.object({
  createdAt: count,
  expiresAt: count,
  maxTtlMs: z.nullish(milliseconds),
  idleTimeoutMs: z.nullish(milliseconds),
});
const extend = z.object({ op: z.literal("extend"), now: count, ttlMs: milliseconds, maxTtlMs: milliseconds });

const command = z.object({
  command: z.tuple([text.check(z.minLength(1))], text),
  timeoutMs: milliseconds,
  cwd: z.nullish(text),
  env: z.nullish(z.record(z.string().check(z.regex(/^[^=\0]+$/)), text)),
  inheritEnv: z.nullish(z.boolean()),
  stdinBase64: z.nullish(bytes),
  lifetimeMs: z.nullish(milliseconds),
  terms: z.nullish(terms),
  tellExpiry: z.nullish(z.boolean()),
  replyBudget,
});

const request = z.discriminatedUnion("op", [
  z.object({ op: z.literal("health") }),
  z.extend(command, { op: z.literal("exec") }),
  z.extend(command, { op: z.literal("jobStart") }),
  z.object({ op: z.literal("jobPoll"), jobId: text, sinceSeq: z.nullish(count), replyBudget }),
  z.object({ op: z.literal("jobCancel"), jobId: text }),
  z.object({ op: z.literal("readFile"), path: text, offset: z.nullish(count), length: z.nullish(count) }),
  z.object({ op: z.literal("writeFile"), path: text, contentsBase64: bytes }),
  extend,
]);

export type CommandRequest = z.infer<typeof command>;
export type Terms = z.infer<typeof terms>;
export type ExtendRequest = z.infer<typeof extend>;
export type AgentRequest = z.infer<typeof request>;

/** A refusal names the field and never its value, which may be a secret. */
export function parseRequest(body: Buffer): AgentRequest {
  const json = parseJson(body);
  const version = z.object({ v: z.number() }).safeParse(json).data?.v;
  if (version === undefined) throw new Refusal("REQUEST_INVALID", 'The body must be a JSON object with a number "v".');
  if (version !== PROTOCOL_VERSION) {
    throw new Refusal("PROTOCOL_VERSION_MISMATCH", `This agent speaks version ${PROTOCOL_VERSION}, not ${version}.`);
  }
  const { data, error } = request.safeParse(json);
  if (error) throw new Refusal("REQUEST_INVALID", `"${String(error.issues[0]?.path[0])}" is missing or not valid.`);
  return data;
}

function parseJson(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}
