import * as z from "zod/mini";

/** How the runner tells vitest's workers what to run. Without it, as under `npm test`, they run everything. */
export const SELECTION_VARIABLE = "SANDPORT_CONFORMANCE";

const selection = z.object({
  columns: z.optional(z.array(z.string())),
  only: z.optional(z.array(z.string())),
  live: z.optional(z.object({ scope: z.string(), ledger: z.string() })),
});
export type Selection = z.infer<typeof selection>;

export function currentSelection(): Selection {
  return selection.parse(JSON.parse(process.env[SELECTION_VARIABLE] ?? "{}"));
}
