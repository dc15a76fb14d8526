import { SandboxError } from "@sandport/core";
import { socketFailure } from "@sandport/core/driver";
import { amend } from "@sandport/core/internal";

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
  const failure = socketFailure(cause, { service: `the Docker engine at ${where}`, remedy, sent: false });
  return answeredBefore ? failure : amend(failure, { retryable: false });
}

/** A failure to connect is a SandboxError by now, so any other came after the request had left. */
export function connectionLost(cause: unknown): SandboxError {
  return socketFailure(cause, { service: "the Docker engine", sent: true });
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

/** A rootless engine on cgroup v1 gives its containers no cgroup to freeze. */
export function cannotPause(error: unknown): boolean {
  return SandboxError.is(error) && /can ?not pause.*cgroup/i.test(error.message);
}

/** Podman answers 500 where Docker has a status that says more. */
export function dockerStatus(status: number, words: string, { expects404 }: { expects404: boolean }): number {
  if (status !== 500) return status;
  if (words.includes("name is already in use")) return 409;
  // It could not parse a create, and so has made nothing.
  if (/^(fill out specgen|make cli opts)/.test(words)) return 400;
  // A list also fails so when one container goes meanwhile, and is worth another try.
  return expects404 && /(no such container|container has already been removed)$/.test(words) ? 404 : status;
}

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
