const STATUSES = {
  REQUEST_INVALID: 400,
  PATH_REFUSED: 400,
  PROTOCOL_VERSION_MISMATCH: 400,
  CALLER_REFUSED: 403,
  PATH_NOT_FOUND: 404,
  JOB_NOT_FOUND: 404,
  SANDBOX_EXPIRED: 410,
  JOB_LIMIT_REACHED: 429,
  AGENT_OPERATION_FAILED: 500,
} as const;

/** Any code but AGENT_OPERATION_FAILED promises that nothing was done. */
export class Refusal extends Error {
  readonly code: keyof typeof STATUSES;
  readonly status: number;

  constructor(code: keyof typeof STATUSES, message: string) {
    super(message);
    this.code = code;
    this.status = STATUSES[code];
  }

  static from(error: unknown): Refusal {
    if (error instanceof Refusal) return error;
    return new Refusal("AGENT_OPERATION_FAILED", error instanceof Error ? error.message : String(error));
  }
}
