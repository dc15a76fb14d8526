import { SandboxError } from "@sandport/core";
import { messageOf } from "@sandport/core/internal";

export function unavailable(message: string, cause?: unknown): SandboxError {
  return new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause });
}

/** Nothing was sent. Only an engine that has answered before is worth waiting for. */
export function connectFailed(where: string, cause: NodeJS.ErrnoException, answeredBefore: boolean): SandboxError {
  if (cause.code === "EACCES" || cause.code === "EPERM") {
    const message = `This user may not use the Docker engine at ${where}. Join its group, or use rootless Docker.`;
    return new SandboxError("ACCESS_DENIED", message, { effect: "none", cause });
  }
  const remedy = "Start Docker, or check DOCKER_HOST and its TLS settings.";
  const message = `The Docker engine at ${where} could not be reached (${cause.code ?? cause.message}). ${remedy}`;
  return new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", retryable: answeredBefore, cause });
}

export function connectionLost(operation: string, cause: unknown): SandboxError {
  if (SandboxError.is(cause)) return cause;
  const message = `The connection to the Docker engine failed during ${operation}: ${messageOf(cause)}`;
  return new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "unknown", retryable: true, cause });
}

export function unreadable(operation: string): SandboxError {
  const message = `The Docker engine's reply to ${operation} could not be understood.`;
  return new SandboxError("UNEXPECTED_RESPONSE", message, { effect: "unknown", retryable: true });
}

export interface Refusal {
  readonly operation: string;
  readonly status: number;
  /** The engine's own words. They differ between versions, so go by the status where it is enough. */
  readonly words: string;
  readonly retryAfterMs?: number | undefined;
}

const clientErrors = {
  400: "INVALID_INPUT",
  401: "ACCESS_DENIED",
  403: "ACCESS_DENIED",
  404: "NOT_FOUND",
  409: "CONFLICT",
  429: "RATE_LIMITED",
} as const;

export function refused({ operation, status, words, retryAfterMs }: Refusal): SandboxError {
  const message = `The Docker engine answered ${operation} with ${status}: ${words}`;
  const cause = new Error(words);
  if (status >= 500) {
    return new SandboxError("PROVIDER_UNAVAILABLE", message, {
      effect: "unknown",
      retryable: true,
      cause,
      retryAfterMs,
    });
  }
  const code = clientErrors[status as keyof typeof clientErrors];
  if (!code) return new SandboxError("UNEXPECTED_RESPONSE", message, { effect: "unknown", cause });
  return new SandboxError(code, message, { effect: "none", retryable: status === 429, cause, retryAfterMs });
}
