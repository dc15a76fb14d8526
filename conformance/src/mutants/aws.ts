import type { Mutant } from "./mutant.ts";

export const awsMutants: readonly Mutant[] = [
  {
    fault: "lets the AWS SDK resend a write",
    file: "provider-aws/src/client/sdk-client.ts",
    from: "maxAttempts: 1,",
    to: "maxAttempts: 3,",
    caughtBy: "D2 on the wire: no library below resends a command after 500",
    symptom: /the core saw the failure/,
    subject: "aws",
  },
];
