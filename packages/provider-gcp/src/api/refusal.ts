import { type ErrorCode, SandboxError } from "@sandport/core";
import { parseRetryAfter } from "@sandport/core/driver";
import * as z from "zod/mini";
import type { HttpReply } from "./http.ts";
import { LOG_IN } from "./identity.ts";
import { parseJson, unreadable } from "./json.ts";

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

export const saysMissing = ({ httpStatus, status }: Refusal): boolean => status !== undefined && httpStatus === 404;

/** The service's words for a sandbox that has expired, but also its stock words for any state that is in the way. */
export const saysPrecondition = ({ message }: Refusal): boolean => message.startsWith("Precondition check failed");

const causedBy =
  (says: (refusal: Refusal) => boolean) =>
  (error: unknown): boolean =>
    SandboxError.is(error) && error.cause instanceof Refusal && says(error.cause);

export const isMissing = causedBy(saysMissing);
export const failedPrecondition = causedBy(saysPrecondition);

export function ignoreMissing(error: unknown): undefined {
  if (isMissing(error)) return undefined;
  throw error;
}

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
  if (httpStatus === 429)
    return fail("RATE_LIMITED", "Lower options.callsPerSecond, or ask for more Vertex AI quota.", true);
  if (httpStatus >= 500 || httpStatus === 408 || httpStatus === 499) return fail("PROVIDER_UNAVAILABLE", "", true);
  if (httpStatus === 413) return fail("LIMIT_EXCEEDED");
  if (status === undefined) return fail("UNEXPECTED_RESPONSE", "Check the location and the endpoint.");
  if (httpStatus === 404) return fail("NOT_FOUND");
  if (httpStatus === 409 || status === "FAILED_PRECONDITION") return fail("CONFLICT", "", status === "ABORTED");
  return fail("INVALID_INPUT");
}

function denialRemedy(message: string, calledProject: string): string {
  // The project at fault may be the quota project, and not the one that was called.
  const project = /(?:in|to use) project ([a-z0-9][a-z0-9.:-]*[a-z0-9])/.exec(message)?.[1] ?? calledProject;
  if (/permission to use project|serviceusage/i.test(message)) {
    return (
      `Run \`gcloud projects add-iam-policy-binding ${project} --role=roles/serviceusage.serviceUsageConsumer ` +
      "--member=PRINCIPAL`. Or name no quota project: unset GOOGLE_CLOUD_QUOTA_PROJECT, and run " +
      "`gcloud auth application-default login --disable-quota-project`."
    );
  }
  if (/has not been used|is disabled|SERVICE_DISABLED/.test(message)) {
    return `Run \`gcloud services enable aiplatform.googleapis.com --project=${project}\`.`;
  }
  if (/quota project/i.test(message)) {
    return `Run \`gcloud auth application-default set-quota-project ${project}\`, or set GOOGLE_CLOUD_QUOTA_PROJECT.`;
  }
  if (/billing/i.test(message)) return `Run \`gcloud billing projects link ${project} --billing-account=ACCOUNT_ID\`.`;
  return `Run \`gcloud projects add-iam-policy-binding ${project} --role=roles/aiplatform.user --member=PRINCIPAL\`.`;
}
