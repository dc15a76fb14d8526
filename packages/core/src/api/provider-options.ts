import type { ErrorCode } from "./sandbox-error.ts";
import type { Tracer } from "./tracer.ts";

export interface CallOptions {
  signal?: AbortSignal | undefined;
}

/** Options that every provider factory takes. */
export interface ProviderOptions {
  /** Names and `list` see only this scope, so that apps can share a cloud account. Default "default". */
  scope?: string | undefined;
  /** A ceiling of your own: a longer `ttlMs` is cut to it. */
  maxTtlMs?: number | undefined;
  /** Requests, retries, recoveries and slow steps, for logs and progress. Never holds commands, env values or tokens. */
  onEvent?: ((event: ProviderEvent) => void) | undefined;
  /** An OpenTelemetry tracer. Each call is then one span, with its requests, retries and recoveries beneath it. */
  tracer?: Tracer | undefined;
  /** Every wait has a budget. The defaults suit the provider. */
  budgets?: { [K in keyof Budgets]?: Budgets[K] | undefined } | undefined;
}

export interface Budgets {
  /** From create until the sandbox answers. */
  readyMs: number;
  /** The slow steps that a backend reports while it starts a sandbox, such as an image pull. Default 10 minutes. */
  startMs?: number;
  /** One request, beyond any time that it asked the guest to wait. */
  requestMs: number;
  /** All retries of one read, or the recovery of one lost reply. */
  retryMs: number;
  /** From an accepted delete until the sandbox is seen gone. */
  terminateMs: number;
  /** How long an unkeyed `run` or `stream` goes on after its caller was last heard. Above requestMs + retryMs. */
  abandonMs: number;
}

export interface ProviderEvent {
  readonly type: "request" | "retry" | "recovery" | "progress" | "warning";
  readonly operation: string;
  readonly message: string;
  readonly sandboxId?: string;
  readonly durationMs?: number;
  /** The job that a request, a retry or a recovery is about. File operations run jobs too. */
  readonly jobId?: string;
  /** On a retry: which try has just failed, from 1. */
  readonly attempt?: number;
  /** Why a request failed, or what a retry or a recovery follows. */
  readonly code?: ErrorCode;
  /** With `code`, where the backend answered with a status. */
  readonly httpStatus?: number;
}
