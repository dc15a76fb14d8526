import { SandboxError } from "../api/sandbox-error.ts";
import { outcomeUnknown } from "../delivery/run-once.ts";
import { isKeyed } from "../formats/job-id.ts";
import type { KnownExpiry } from "./known-expiry.ts";

/** Where a sandbox is found gone after its expiry, the error says so, with the time. Any other error stays as it is. */
export function blameLifetime(error: unknown, sandboxId: string, expiry: KnownExpiry): unknown {
  if (!SandboxError.is(error) || !expiry.explainsEnd) return error;
  const { code, cause, jobId } = error;
  if (code === "OUTCOME_UNKNOWN" && jobId !== undefined && SandboxError.is(cause, "SANDBOX_GONE")) {
    return outcomeUnknown({ jobId, keyed: isKeyed(jobId), sandboxId }, blameLifetime(cause, sandboxId, expiry));
  }
  if (code !== "SANDBOX_GONE") return error;
  const ended = `its lifetime ended at ${expiry.date.toISOString()}`;
  // Nothing is left of the sandbox that could say whether its end was moved.
  const message = expiry.movable
    ? `Sandbox ${sandboxId} is gone: unless another process extended it, ${ended}. Create another, and call extend() while it needs more time.`
    : `Sandbox ${sandboxId} is gone: ${ended}. Create another, with a longer ttlMs if it needs more time.`;
  return new SandboxError(code, message, { ...error, sandboxId, cause });
}
