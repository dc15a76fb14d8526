import type { SandboxError } from "@sandport/core";
import { parseRetryAfter, socketFailure } from "@sandport/core/driver";
import * as z from "zod/mini";

const LONGEST_WORDS = 1000;

const thrown = z.object({
  name: z.catch(z.string(), "Error"),
  message: z.catch(z.string(), ""),
  code: z.catch(z.optional(z.string()), undefined),
  $metadata: z.optional(
    z.object({
      httpStatusCode: z.optional(z.number()),
      requestId: z.optional(z.string()),
      clockSkewCorrected: z.optional(z.boolean()),
    }),
  ),
  $response: z.catch(z.optional(z.object({ headers: z.record(z.string(), z.string()) })), undefined),
});

/** What the SDK threw, without the signed request that its own errors lead to. */
export interface Failure extends Error {
  /** A refusal's. Absent for a failure of the network, and for one that comes after a status of success. */
  readonly status?: number | undefined;
  readonly code?: string | undefined;
  readonly requestId?: string | undefined;
  readonly retryAfterMs?: number | undefined;
  /** Set if no connection was made, so that no byte of the request left. */
  readonly unconnected: SandboxError | undefined;
  /** The reply was cut or garbled, so what it refused for is not known. */
  readonly damaged: boolean;
  readonly clockCorrected: boolean;
}

export function describeFailure(error: unknown): Failure {
  const parsed = thrown.safeParse(error).data ?? thrown.parse({ message: String(error) });
  const { name, message, code, $metadata, $response } = parsed;
  const status = $metadata?.httpStatusCode;
  // A parser's complaint quotes the reply, which may hold a file's content.
  const words = name === "SyntaxError" ? "The reply is not JSON." : withoutSecrets(message);
  const onSocket = socketFailure(error, { service: "AWS", remedy: "Check the region, network and proxy." });
  return Object.assign(new Error(words), {
    name,
    status: status !== undefined && status >= 300 ? status : undefined,
    code,
    requestId: $metadata?.requestId,
    retryAfterMs: parseRetryAfter($response?.headers["retry-after"]),
    unconnected: status === undefined && onSocket.effect === "none" ? onSocket : undefined,
    damaged: code === "ECONNRESET" || (name === "SyntaxError" && $response?.headers["x-amzn-errortype"] !== undefined),
    clockCorrected: $metadata?.clockSkewCorrected ?? false,
  });
}

/** AWS quotes the value that failed validation, and the signed headers after a bad signature. */
function withoutSecrets(message: string): string {
  const [words = ""] = message.split(/\s*The Canonical String/);
  return words.replace(/Value '.*' at /s, "Value at ").slice(0, LONGEST_WORDS);
}
