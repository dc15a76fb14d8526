import { type ErrorCode, SandboxError } from "@sandport/core";
import type * as z from "zod/mini";
import type { Failure } from "./failure.ts";

/** What a request was for. */
export interface Target {
  /** The IAM action, after "bedrock-agentcore:". */
  readonly action: string;
  /** Such as "code interpreter aws.codeinterpreter.v1". */
  readonly resource: string;
  /** Set where "not found" is about one session, and not about the resource that holds it. */
  readonly sessionId?: string | undefined;
}

const RENEW = "Renew them (`aws sso login`, or new keys with `aws configure`), or pass options.credentials.";
const BAD_KEY = /^(UnrecognizedClient|InvalidSignature|IncompleteSignature|InvalidClientToken|SignatureDoesNotMatch)/;
const DEAD_SESSION = /session.*(not active|not found|does not exist|is invalid)|invalid session/is;
/** AWS names the action that it missed, which may be one that it takes on the caller's behalf. */
const MISSED_ACTION = /not authorized to perform:? ([\w-]+:\w+)/;

export const isExpiry = ({ name }: Failure): boolean => name.startsWith("ExpiredToken");

export function credentialsError(cause: Failure): SandboxError {
  if (cause.unconnected || cause.name === "TimeoutError" || (cause.status ?? 0) >= 500) {
    const message = `The source of the AWS credentials did not answer: ${cause.message}`;
    return new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", retryable: true, cause });
  }
  const remedy = "Run `aws configure` or `aws sso login`, set AWS_PROFILE, or pass options.credentials.";
  const message = `No usable AWS credentials were found. ${remedy} (${cause.message})`;
  return new SandboxError("ACCESS_DENIED", message, { effect: "none", cause });
}

/** The request was carried out, or may have been, but what came back cannot be used. */
export function unusableReply(problem: string, cause?: unknown): SandboxError {
  return new SandboxError("UNEXPECTED_RESPONSE", problem, { effect: "unknown", retryable: true, cause });
}

/** The SDK checks no reply against its model. */
export function parseReply<T>(schema: z.ZodMiniType<T>, reply: unknown, { action }: Target): T {
  const { data, error } = schema.safeParse(reply);
  if (error) throw unusableReply(`The reply to ${action} has no valid ${error.issues[0]?.path.join(".") || "body"}.`);
  return data;
}

export function classify(failure: Failure, { action, resource, sessionId }: Target): SandboxError {
  if (failure.unconnected) return failure.unconnected;
  const { name, message: words, status, code, retryAfterMs } = failure;
  // Only an HTTP refusal proves that nothing ran. The same exception inside a stream may have come after the start.
  const refused = status !== undefined && status < 500 && status !== 424 && status !== 408;
  const error = (errorCode: ErrorCode, message: string, retryable = false, proven = refused): SandboxError =>
    new SandboxError(errorCode, message, {
      effect: proven ? "none" : "unknown",
      retryable,
      retryAfterMs,
      cause: failure,
    });

  if (failure.damaged) return error("PROVIDER_UNAVAILABLE", `The reply to ${action} was lost or damaged.`, true);
  const missing = name === "ResourceNotFoundException";
  if (sessionId && (missing || (name === "ValidationException" && DEAD_SESSION.test(words)))) {
    // AWS checks the session before it runs anything, whichever way it then says so.
    return error("SANDBOX_GONE", `Sandbox ${sessionId} has ended.`, false, true);
  }
  if (missing) return error("NOT_FOUND", `AWS has no ${resource}. Check its name, the region and the account.`);
  if (isExpiry(failure)) return error("ACCESS_DENIED", `The AWS credentials have expired. ${RENEW}`);
  if (failure.clockCorrected) return error("ACCESS_DENIED", "AWS refused a request's time. Set the clock.", true);
  if (BAD_KEY.test(name)) return error("ACCESS_DENIED", `AWS does not accept the credentials. ${RENEW}`);
  if (name === "UnauthorizedException" || /authorization method mismatch/i.test(words)) {
    return error("ACCESS_DENIED", `The ${resource} takes OAuth tokens. Use one with IAM authorization.`);
  }
  if (status === 407) return error("ACCESS_DENIED", "The proxy wants credentials. Put them in HTTPS_PROXY.");
  if (name === "AccessDeniedException" || status === 403 || status === 401) {
    const missed = MISSED_ACTION.exec(words)?.[1] ?? `bedrock-agentcore:${action}`;
    const remedy = `Allow ${missed} in the caller's IAM policy.`;
    return error("ACCESS_DENIED", `AWS denied ${action} on the ${resource}. ${remedy} (${words})`);
  }
  if (name === "ThrottlingException" || status === 429) {
    const remedy = "Lower options.callsPerSecond, or raise the quota in Service Quotas.";
    return error("RATE_LIMITED", `AWS throttled ${action}. ${remedy}`, true);
  }
  if (name === "ServiceQuotaExceededException") {
    // In a session that exists, the quota is on calls at once, and those end.
    if (sessionId) return error("RATE_LIMITED", `Sandbox ${sessionId} has too many calls in flight.`, true);
    const remedy = "Terminate sandboxes that are not needed, or raise the quota in Service Quotas.";
    return error("LIMIT_EXCEEDED", `An AWS quota stops ${action}. ${remedy} (${words})`);
  }
  if (name === "RetryableConflictException") {
    return error("SANDBOX_UNREACHABLE", "The sandbox's machine is starting or stopping.", true);
  }
  if (name === "ConflictException") return error("CONFLICT", `${action} met another operation: ${words}`, true);
  if (name === "RuntimeClientError") {
    const remedy = "Check that its image runs sandport's agent, and see its CloudWatch logs.";
    return error("SANDBOX_UNREACHABLE", `The container of the ${resource} failed to answer. ${remedy}`, true);
  }
  if (name === "ValidationException") {
    if (!/MMDS/i.test(words)) return error("INVALID_INPUT", `AWS refused ${action}: ${words}`);
    return error("PROVIDER_UNAVAILABLE", `The ${resource} must require MMDSv2. \`sandport provision aws\` sets that.`);
  }
  if (refused)
    return error("UNEXPECTED_RESPONSE", `${action} got HTTP ${status}, not from AgentCore. Check the endpoint.`);
  if (code || status || name === "InternalServerException") {
    return error("PROVIDER_UNAVAILABLE", `${action} failed (${code ?? status ?? name}).`, true);
  }
  return unusableReply(`The reply to ${action} does not decode.`, failure);
}
