import { expect, test } from "vitest";
import { refusalOf, serviceFailure } from "../api/refusal.ts";
import { relayFailure } from "./relay-failure.ts";

function failureOf(status: number, text: string) {
  try {
    const refusal = refusalOf({ status, text, retryAfter: undefined });
    return relayFailure(refusal, "id") ?? serviceFailure(refusal, "project");
  } catch (error) {
    return error;
  }
}

const failed = (word: string, details: string) =>
  `Execution Failed. Error: ${word} on URL \`u\`. Error Details: ${details}`;
const notFound = (details: string) => `Execution Failed. URL not found \`u\`. Error Details: ${details}`;
const UNREACHABLE = "Bad Gateway: Unable to reach the sandbox environment.";
const PAUSED = "Sandbox environment is paused; resume has been initiated. Please retry the request.";

test.each([
  [400, "FAILED_PRECONDITION", failed("INTERNAL", UNREACHABLE), "SANDBOX_UNREACHABLE", "unknown"],
  [404, "NOT_FOUND", notFound(UNREACHABLE), "SANDBOX_UNREACHABLE", "unknown"],
  [404, "NOT_FOUND", notFound("Precondition check failed."), "SANDBOX_UNREACHABLE", "unknown"],
  [403, "PERMISSION_DENIED", failed("PERMISSION_DENIED", "no"), "SANDBOX_UNREACHABLE", "unknown"],
  [
    400,
    "FAILED_PRECONDITION",
    failed("DEADLINE_EXCEEDED", '{"detail":"command exceeded 1s"}'),
    "SANDBOX_UNREACHABLE",
    "unknown",
  ],
  [400, "FAILED_PRECONDITION", "DEADLINE_EXCEEDED", "SANDBOX_UNREACHABLE", "unknown"],
  [400, "FAILED_PRECONDITION", "Execution Failed. Error: UNAVAILABLE", "SANDBOX_UNREACHABLE", "unknown"],
  [
    400,
    "FAILED_PRECONDITION",
    "Response size too large. Received at least 2000001 bytes.",
    "LIMIT_EXCEEDED",
    "unknown",
  ],
  [502, "UNAVAILABLE", "Bad Gateway", "PROVIDER_UNAVAILABLE", "unknown"],
  [503, "UNAVAILABLE", PAUSED, "SANDBOX_PAUSED", "none"],
  [400, "FAILED_PRECONDITION", "It is stopping.", "SANDBOX_UNREACHABLE", "none"],
  [400, "FAILED_PRECONDITION", "Precondition check failed.", "SANDBOX_GONE", "none"],
  [404, "NOT_FOUND", "No such sandbox.", "SANDBOX_GONE", "none"],
  [403, "PERMISSION_DENIED", "Denied on the sandbox.", "ACCESS_DENIED", "none"],
  [429, "RESOURCE_EXHAUSTED", "Quota exceeded.", "RATE_LIMITED", "none"],
])("%i %s %j is %s with effect %s", (http, status, message, code, effect) => {
  expect(failureOf(http, JSON.stringify({ error: { code: http, status, message } }))).toMatchObject({ code, effect });
});

test("an error whose words are damaged, or not Google's, proves nothing", () => {
  const unexpected = { code: "UNEXPECTED_RESPONSE", effect: "unknown" };
  expect(failureOf(400, '{"error":{"mess\0')).toMatchObject({ ...unexpected, retryable: true });
  expect(failureOf(404, "<html>Not Found</html>")).toMatchObject({ ...unexpected, retryable: false });
});
