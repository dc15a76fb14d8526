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
  /** Every wait has a budget. The defaults suit the provider. */
  budgets?: { [K in keyof Budgets]?: Budgets[K] | undefined } | undefined;
}

export interface Budgets {
  /** From create until the sandbox answers. */
  readyMs: number;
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
}
