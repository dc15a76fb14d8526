import { SandboxError } from "@sandport/core";
import type * as z from "zod/mini";

/** Undefined for text that is no JSON. A syntax error would quote the text, which may be a secret. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A reply that cannot be read says nothing about what its request did. */
export function unreadable(what: string, problem: string): SandboxError {
  return new SandboxError("UNEXPECTED_RESPONSE", `${what} could not be read: ${problem}.`, {
    effect: "unknown",
    retryable: true,
  });
}

export function parseReply<T>(schema: z.ZodMiniType<T>, text: string, what: string): T {
  const json = parseJson(text);
  if (json === undefined) throw unreadable(what, "it is not JSON");
  const result = schema.safeParse(json);
  if (result.success) return result.data;
  throw unreadable(what, `${result.error.issues[0]?.path.join(".") || "its shape"} is not as expected`);
}
