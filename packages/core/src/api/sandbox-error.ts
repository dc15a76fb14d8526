/** Later releases may add codes. */
export type ErrorCode =
  | "INVALID_INPUT"
  | "UNSUPPORTED"
  | "PROVIDER_MISMATCH"
  | "PROVIDER_UNAVAILABLE"
  | "ACCESS_DENIED"
  | "RATE_LIMITED"
  | "LIMIT_EXCEEDED"
  | "CONFLICT"
  | "NOT_FOUND"
  | "SANDBOX_GONE"
  | "SANDBOX_PAUSED"
  | "SANDBOX_UNREACHABLE"
  | "COMMAND_NOT_FOUND"
  | "JOB_NOT_FOUND"
  | "FILE_NOT_FOUND"
  | "GUEST_REFUSED"
  | "WAIT_FAILED"
  | "UNEXPECTED_RESPONSE"
  | "OUTCOME_UNKNOWN"
  | "ABORTED";

export interface SandboxErrorDetails {
  /** Has no default, because "none" must be proven. */
  effect: "none" | "unknown" | "applied";
  /** Default false. */
  retryable?: boolean | undefined;
  /** The backend's own words. Never a request, a token or a file's content. */
  cause?: unknown;
  sandboxId?: string | undefined;
  jobId?: string | undefined;
  errno?: string | undefined;
  retryAfterMs?: number | undefined;
}

const brand = Symbol.for("sandport.error");

export class SandboxError extends Error {
  /** Holds across copies of the package, where `instanceof` does not. */
  static is(error: unknown): error is SandboxError;
  static is<K extends ErrorCode>(error: unknown, code: K): error is SandboxError & { code: K };
  static is(error: unknown, code?: ErrorCode): boolean {
    if (!(typeof error === "object" && error !== null && brand in error && "code" in error)) return false;
    return code === undefined || error.code === code;
  }

  override readonly name = "SandboxError";
  readonly code: ErrorCode;
  /** Whether the call changed anything: "none" is proven, never assumed. */
  readonly effect: "none" | "unknown" | "applied";
  /** The same call is safe to repeat and may succeed. */
  readonly retryable: boolean;
  declare readonly sandboxId?: string;
  /** With OUTCOME_UNKNOWN: ask `sandbox.job(jobId)` later. */
  declare readonly jobId?: string;
  /** For a refused file operation: "EACCES", "EISDIR", "ENOTDIR", "ENOTEMPTY", "ENOSPC", "EROFS". */
  declare readonly errno?: string;
  /** How long the backend asked callers to stay away. */
  declare readonly retryAfterMs?: number;

  constructor(code: ErrorCode, message: string, details: SandboxErrorDetails) {
    const { effect, retryable = false, cause, sandboxId, jobId, errno, retryAfterMs } = details;
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.effect = effect;
    this.retryable = retryable;
    if (sandboxId !== undefined) this.sandboxId = sandboxId;
    if (jobId !== undefined) this.jobId = jobId;
    if (errno !== undefined) this.errno = errno;
    if (retryAfterMs !== undefined) this.retryAfterMs = retryAfterMs;
    Object.defineProperty(this, brand, { value: true });
  }
}

/** A copy of `error` with some details replaced, for a layer that knows more than the one that threw. */
export function amend(error: SandboxError, details: Partial<SandboxErrorDetails>): SandboxError {
  return new SandboxError(error.code, error.message, { ...error, cause: error.cause, ...details });
}

export function abortedError(signal: AbortSignal, effect: SandboxErrorDetails["effect"] = "none"): SandboxError {
  return new SandboxError("ABORTED", "The call was aborted.", { effect, cause: signal.reason });
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortedError(signal);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whatever a driver throws, the caller gets a SandboxError. An unclassified failure proves nothing. */
export function asSandboxError(error: unknown): SandboxError {
  if (SandboxError.is(error)) return error;
  return new SandboxError("UNEXPECTED_RESPONSE", `The provider failed unexpectedly: ${messageOf(error)}`, {
    effect: "unknown",
    cause: error,
  });
}
