import * as z from "zod/mini";

/** How the runner tells vitest's workers what to run. Without it, as under `npm test`, they run everything. */
export const SELECTION_VARIABLE = "SANDPORT_CONFORMANCE";

const selection = z.object({
  columns: z.optional(z.array(z.string())),
  only: z.optional(z.array(z.string())),
  first: z.optional(z.boolean()),
  whole: z.optional(z.boolean()),
  budgets: z.optional(z.record(z.string(), z.number())),
  image: z.optional(z.string()),
  rate: z.optional(z.number()),
  /** `ledger` and `bugReport` are files that outlive the process which runs the cases. */
  live: z.optional(z.object({ scope: z.string(), ledger: z.string(), bugReport: z.string() })),
});
export type Selection = z.infer<typeof selection>;

export function currentSelection(): Selection {
  return selection.parse(JSON.parse(process.env[SELECTION_VARIABLE] ?? "{}"));
}
