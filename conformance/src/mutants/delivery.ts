import type { Mutant } from "./mutant.ts";

export const deliveryMutants: readonly Mutant[] = [
  {
    fault: "sends a create again after a lost reply",
    file: "core/src/delivery/retry.ts",
    from: 'error.retryable && error.effect === "none"',
    to: "error.retryable",
    caughtBy: "L3 a create whose reply was lost",
    symptom: /expected \[ 2,/,
  },
  {
    fault: "takes a lost reply for a command that never ran",
    file: "core/src/delivery/run-once.ts",
    from: "return recover(delivery, attempt, lost);",
    to: 'return "fenced" as const;',
    caughtBy: "D2 a command whose reply was lost",
    symptom: /expected 2 to be 1/,
  },
  {
    fault: "reports a lost command as having had no effect",
    file: "core/src/delivery/run-once.ts",
    from: 'if (lost.effect === "none") throw lost;',
    to: 'throw amend(lost, { effect: "none" });',
    caughtBy: "D5 a refusal that follows a lost reply",
    symptom: /Expected OUTCOME_UNKNOWN/,
  },
  {
    fault: "calls an unknown outcome retryable without a key",
    file: "core/src/delivery/run-once.ts",
    from: "retryable: keyed && !gone,",
    to: "retryable: true,",
    caughtBy: "D4 with no recovery",
    symptom: /retryable/,
  },
  {
    fault: "retries a denial",
    file: "core/src/delivery/retry.ts",
    from: "(error) => error.retryable);",
    to: '(error) => error.retryable || (error.code === "ACCESS_DENIED" && (options.tries = (options.tries ?? 0) + 1) < 3));',
    caughtBy: "D1 a denial is not retried",
    symptom: /to be 1/,
  },
  {
    fault: "ignores Retry-After",
    file: "core/src/delivery/retry.ts",
    from: "last?.retryAfterMs ?? 0",
    to: "0",
    caughtBy: "D1 Retry-After",
    symptom: /greater than/,
  },
];
