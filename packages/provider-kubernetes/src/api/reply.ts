import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import * as z from "zod/mini";

export interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

/** How the API server words a failure, and how an exec ended. */
export const apiStatus = z.object({
  status: z.enum(["Success", "Failure"]),
  reason: z.optional(z.string()),
  message: z.optional(z.string()),
  details: z.optional(z.object({ kind: z.optional(z.string()) })),
});

/** Fails if the body is cut short. */
export async function readReply(response: IncomingMessage): Promise<Reply> {
  return { status: response.statusCode ?? 0, headers: response.headers, body: await text(response) };
}

export function parseJson<T>(schema: z.ZodMiniType<T>, json: string): T | undefined {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}
