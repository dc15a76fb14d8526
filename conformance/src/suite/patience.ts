// The suite's own time limits suit a backend on this machine. A run against a slower one stretches them all.
import * as z from "zod/mini";

export const PATIENCE_VARIABLE = "SANDPORT_CONFORMANCE_PATIENCE";

const factor = z.coerce.number().check(z.gte(1, `${PATIENCE_VARIABLE} must be a number of at least 1`));

/** For a wait, or a short budget, that has to be long enough for the backend. */
export function patiently(ms: number): number {
  return ms * factor.parse(process.env[PATIENCE_VARIABLE] || 1);
}
