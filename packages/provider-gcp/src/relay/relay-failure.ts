import { type ErrorCode, SandboxError } from "@sandport/core";
import { Refusal, saysMissing, saysPrecondition } from "../api/refusal.ts";

/** What the server inside a sandbox answered, where the service passed it on as an error. */
export class RelayedAnswer extends Refusal {
  /** The agent's own code, such as "PATH_NOT_FOUND". */
  readonly agentCode: string;
  readonly agentMessage: string;
  /** Whether the answer was a 4xx. The relay may wrap a 5xx in a 400, with a gRPC word that gives it away. */
  readonly refused: boolean;

  constructor(refusal: Refusal, code: string, message: string) {
    super(refusal.message, refusal);
    this.agentCode = code;
    this.agentMessage = message;
    const wrapsFailure = /^Execution Failed\. Error: (?:INTERNAL|UNKNOWN|UNAVAILABLE|DEADLINE_EXCEEDED)/;
    this.refused = refusal.httpStatus < 500 && !wrapsFailure.test(refusal.message);
  }
}

const DETAILS = "Error Details:";

/** Details that the service or Google's shell server wrote. Any other may repeat the request, secrets included. */
const HARMLESS_DETAILS = /^(?:$|Bad Gateway|Response size too large|\{"detail":"command exceeded)/;

/**
 * The status of a failed `:execute` decides nothing: a 404 may be a missing file, and a 400 a sandbox that is gone.
 * Gives undefined for a refusal that means what it means on any other route.
 */
export function relayFailure(refusal: Refusal, sandboxId: string): SandboxError | undefined {
  const fail = (code: ErrorCode, message: string, effect: "none" | "unknown", cause = refusal): SandboxError =>
    new SandboxError(code, `Sandbox ${sandboxId} ${message}.`, {
      effect,
      retryable: code === "SANDBOX_UNREACHABLE" || code === "SANDBOX_PAUSED",
      sandboxId,
      cause,
    });
  const split = refusal.message.indexOf(DETAILS);
  const head = split < 0 ? refusal.message : refusal.message.slice(0, split + DETAILS.length);
  const details = refusal.message.slice(head.length).trim();

  const [, agentCode, agentMessage = ""] = /^([A-Z][A-Z_]+): (.*)/s.exec(details) ?? [];
  if (agentCode) {
    return fail(
      "SANDBOX_UNREACHABLE",
      `answered ${agentCode}`,
      "unknown",
      new RelayedAnswer(refusal, agentCode, agentMessage),
    );
  }
  if (head.includes("Response size too large") || details.startsWith("Response size too large")) {
    return fail("LIMIT_EXCEEDED", "answered with more than the 2 MB that the relay carries", "unknown");
  }
  if (split >= 0 || head.includes("Execution Failed")) {
    // The relay retries by itself, so even "unable to reach" does not prove that no try got through.
    const cause = HARMLESS_DETAILS.test(details) ? refusal : new Refusal(`${head} (withheld)`, refusal);
    return fail("SANDBOX_UNREACHABLE", "gave the relay no usable answer", "unknown", cause);
  }
  // Neither proves it, and a lookup follows.
  if (saysMissing(refusal) || saysPrecondition(refusal)) return fail("SANDBOX_GONE", "is gone", "none");
  if (head.includes("is paused")) return fail("SANDBOX_PAUSED", "is paused, and the service is resuming it", "none");
  if (head.includes("DEADLINE_EXCEEDED") || refusal.status === "DEADLINE_EXCEEDED") {
    return fail("SANDBOX_UNREACHABLE", "did not answer the relay in time", "unknown");
  }
  if (refusal.status === "FAILED_PRECONDITION") return fail("SANDBOX_UNREACHABLE", "is not running", "none");
  return undefined;
}
