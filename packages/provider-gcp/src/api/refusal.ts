import { type ErrorCode, SandboxError } from "@sandport/core";
import { parseRetryAfter } from "@sandport/core/internal";
import * as z from "zod/mini";
import { LOG_IN } from "./credentials.ts";
import { parseJson, unreadable } from "./json.ts";
import type { HttpReply } from "./transport.ts";

/** An error reply in the service's own words. */
export class Refusal extends Error {
  override readonly name = "GoogleApiError";
  readonly httpStatus: number;
  /** A gRPC word such as "NOT_FOUND". Absent when something other than the service answered. */
  readonly status: string | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(message: string, details: Pick<Refusal, "httpStatus" | "status" | "retryAfterMs">) {
    super(message.slice(0, 2000));
    this.httpStatus = details.httpStatus;
    this.status = details.status;
    this.retryAfterMs = details.retryAfterMs;
  }
}

const errorBody = z.object({ error: z.object({ message: z.optional(z.string()), status: z.optional(z.string()) }) });

/** Throws for an error that was damaged on its way: with its words lost, it may have been any error, a relayed one too. */
export function refusalOf({ status: httpStatus, text, retryAfter }: HttpReply): Refusal {
  const json = parseJson(text);
  if (json === undefined && text.startsWith("{")) throw unreadable(`Google Cloud's ${httpStatus}`, "it is not JSON");
  const error = errorBody.safeParse(json).data?.error;
  return new Refusal(error?.message ?? `HTTP ${httpStatus}`, {
    httpStatus,
    status: error && (error.status ?? "UNKNOWN"),
    retryAfterMs: parseRetryAfter(retryAfter),
  });
}

/** The service words a missing resource in two ways: the second is that of a sandbox which has expired. */
export function saysMissing({ httpStatus, status, message }: Refusal): boolean {
  return status !== undefined && (httpStatus === 404 || message.startsWith("Precondition check failed"));
}

export const isMissing = (error: unknown): boolean =>
  SandboxError.is(error) && error.cause instanceof Refusal && saysMissing(error.cause);

/** For a refusal that is the service's own, and not relayed from a sandbox. */
export function serviceFailure(refusal: Refusal, project: string): SandboxError {
  const { httpStatus, status, retryAfterMs } = refusal;
  const fail = (code: ErrorCode, remedy = "", retryable = false): SandboxError =>
    new SandboxError(code, `Google Cloud answered ${httpStatus}: ${refusal.message} ${remedy}`.trim(), {
      effect: code === "PROVIDER_UNAVAILABLE" || code === "UNEXPECTED_RESPONSE" ? "unknown" : "none",
      retryable,
      retryAfterMs,
      cause: refusal,
    });
  if (httpStatus === 401) return fail("ACCESS_DENIED", LOG_IN);
  if (httpStatus === 403) return fail("ACCESS_DENIED", denialRemedy(refusal.message, project));
  if (httpStatus === 429) return fail("RATE_LIMITED", "Slow down, or ask for more Vertex AI quota.", true);
  if (httpStatus >= 500 || httpStatus === 408 || httpStatus === 499) return fail("PROVIDER_UNAVAILABLE", "", true);
  if (httpStatus === 413) return fail("LIMIT_EXCEEDED");
  if (status === undefined) return fail("UNEXPECTED_RESPONSE", "Check the location and the endpoint.");
  if (httpStatus === 404) return fail("NOT_FOUND");
  if (httpStatus === 409 || status === "FAILED_PRECONDITION") return fail("CONFLICT", "", status === "ABORTED");
  return fail("INVALID_INPUT");
}

function denialRemedy(message: string, project: string): string {
  if (/has not been used|is disabled|SERVICE_DISABLED/.test(message)) {
    return `Run \`gcloud services enable aiplatform.googleapis.com --project=${project}\`.`;
  }
  if (/quota project|serviceusage/i.test(message)) {
    return `Run \`gcloud auth application-default set-quota-project ${project}\`.`;
  }
  if (/billing/i.test(message)) return `Run \`gcloud billing projects link ${project} --billing-account=ACCOUNT_ID\`.`;
  return `Run \`gcloud projects add-iam-policy-binding ${project} --role=roles/aiplatform.user --member=PRINCIPAL\`.`;
}
