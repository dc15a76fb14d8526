//#region packages/core/src/errors/sandbox-error.d.ts
/** Later releases may add codes. */
type ErrorCode = "INVALID_INPUT" | "UNSUPPORTED" | "PROVIDER_MISMATCH" | "PROVIDER_UNAVAILABLE" | "ACCESS_DENIED" | "RATE_LIMITED" | "LIMIT_EXCEEDED" | "CONFLICT" | "NOT_FOUND" | "SANDBOX_GONE" | "SANDBOX_PAUSED" | "SANDBOX_UNREACHABLE" | "COMMAND_NOT_FOUND" | "JOB_NOT_FOUND" | "FILE_NOT_FOUND" | "GUEST_REFUSED" | "WAIT_FAILED" | "UNEXPECTED_RESPONSE" | "OUTCOME_UNKNOWN" | "ABORTED";
interface SandboxErrorDetails {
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
declare class SandboxError extends Error {
  /** Holds across copies of the package, where `instanceof` does not. */
  static is(error: unknown): error is SandboxError;
  static is<K extends ErrorCode>(error: unknown, code: K): error is SandboxError & {
    code: K;
  };
  readonly name = "SandboxError";
  readonly code: ErrorCode;
  /** Whether the call changed anything: "none" is proven, never assumed. */
  readonly effect: "none" | "unknown" | "applied";
  /** The same call is safe to repeat and may succeed. */
  readonly retryable: boolean;
  readonly sandboxId?: string;
  /** With OUTCOME_UNKNOWN: ask `sandbox.job(jobId)` later. */
  readonly jobId?: string;
  /** For a refused file operation: "EACCES", "EISDIR", "ENOTDIR", "ENOTEMPTY", "ENOSPC", "EROFS". */
  readonly errno?: string;
  /** How long the backend asked callers to stay away. */
  readonly retryAfterMs?: number;
  constructor(code: ErrorCode, message: string, details: SandboxErrorDetails);
}
//#endregion
export { SandboxError as n, SandboxErrorDetails as r, ErrorCode as t };