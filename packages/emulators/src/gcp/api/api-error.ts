const HTTP_STATUSES = {
  INVALID_ARGUMENT: 400,
  FAILED_PRECONDITION: 400,
  UNAUTHENTICATED: 401,
  PERMISSION_DENIED: 403,
  NOT_FOUND: 404,
  RESOURCE_EXHAUSTED: 429,
  INTERNAL: 500,
  UNAVAILABLE: 503,
} as const;

export type Status = keyof typeof HTTP_STATUSES;

/** Thrown by a handler, and answered in Google's error format. */
export class ApiError extends Error {
  readonly status: Status;
  readonly code: number;

  constructor(status: Status, message: string, code: number = HTTP_STATUSES[status]) {
    super(message);
    this.status = status;
    this.code = code;
  }

  toResponse(): Response {
    const { code, message, status } = this;
    return Response.json({ error: { code, message, status } }, { status: code });
  }
}

export function statusOf(httpStatus: number): Status {
  return (Object.keys(HTTP_STATUSES) as Status[]).find((status) => HTTP_STATUSES[status] === httpStatus) ?? "INTERNAL";
}

export const notFound = (name: string): ApiError => new ApiError("NOT_FOUND", `The resource ${name} is not found.`);

/** The service's words for a sandbox that has expired, and its stock words for any other precondition. */
export const preconditionFailed = (): ApiError => new ApiError("FAILED_PRECONDITION", "Precondition check failed.");
