import type { Mutant } from "./mutant.ts";

export const gcpMutants: readonly Mutant[] = [
  {
    fault: "takes a relayed 404 for a gone sandbox",
    file: "provider-gcp/src/relay/relay-failure.ts",
    from: "const split = refusal.message.indexOf(DETAILS);",
    to: 'if (refusal.httpStatus === 404) return fail("SANDBOX_GONE", "is gone", "none");\nconst split = refusal.message.indexOf(DETAILS);',
    caughtBy: "D8 the guest's refusal",
    symptom: /Expected FILE_NOT_FOUND/,
    subject: "gcp",
  },
  {
    fault: "does not look for the twin of a repeated create",
    file: "provider-gcp/src/driver.ts",
    from: "mayMakeTwins: true",
    to: "mayMakeTwins: false",
    caughtBy: "L3 a create that a proxy repeats",
    symptom: /to deeply equal \[\]/,
    subject: "gcp",
  },
  {
    fault: "reads one page",
    file: "provider-gcp/src/api/api.ts",
    from: "next: page.nextPageToken as string | undefined",
    to: "next: undefined",
    caughtBy: "L8 every page is read",
    symptom: /deeply equal/,
    subject: "gcp",
  },
];
