import * as z from "zod/mini";

const STATUSES = {
  ValidationException: 400,
  ServiceQuotaExceededException: 402,
  AccessDeniedException: 403,
  ExpiredTokenException: 403,
  InvalidSignatureException: 403,
  MissingAuthenticationTokenException: 403,
  UnrecognizedClientException: 403,
  ResourceNotFoundException: 404,
  ConflictException: 409,
  RetryableConflictException: 409,
  RuntimeClientError: 424,
  ThrottlingException: 429,
  InternalServerException: 500,
} as const;

/** Thrown by a handler, and answered as AWS answers it. */
export class AwsException extends Error {
  override readonly name: keyof typeof STATUSES;

  constructor(name: keyof typeof STATUSES, message: string) {
    super(message);
    this.name = name;
  }

  toResponse(): Response {
    const headers = { "x-amzn-errortype": `${this.name}:http://internal.amazon.com/coral/` };
    return Response.json({ message: this.message }, { status: STATUSES[this.name], headers });
  }
}

export const throttled = (): AwsException => new AwsException("ThrottlingException", "Rate exceeded");

/** Like AWS, it quotes the value that it refuses. */
export function validate<T>(schema: z.ZodMiniType<T>, input: unknown): T {
  const { data, error } = schema.safeParse(input, { reportInput: true });
  if (!error) return data;
  const [issue] = error.issues;
  const problem = `Value '${String(issue?.input).slice(0, 2000)}' at '${issue?.path.join(".")}' failed to satisfy constraint`;
  throw new AwsException("ValidationException", `1 validation error detected: ${problem}`);
}

export function validateJson<T>(schema: z.ZodMiniType<T>, body: Buffer): T {
  let json: unknown;
  try {
    json = JSON.parse(body.toString() || "{}");
  } catch {
    throw new AwsException("ValidationException", "Cannot parse the request body");
  }
  return validate(schema, json);
}

export const clientToken = z.optional(z.string().check(z.regex(/^[a-zA-Z0-9][a-zA-Z0-9-]{31,254}[a-zA-Z0-9]$/)));
