// The suite's own time limits suit a backend on this machine. A run against a slower one stretches them all.
import { monitorEventLoopDelay } from "node:perf_hooks";
import * as z from "zod/mini";

export const PATIENCE_VARIABLE = "SANDPORT_CONFORMANCE_PATIENCE";

const factor = z.coerce.number().check(z.gte(1, `${PATIENCE_VARIABLE} must be a number of at least 1`));

/** For a wait, or a short budget, that has to be long enough for the backend. */
export function patiently(ms: number): number {
  return ms * factor.parse(process.env[PATIENCE_VARIABLE] || 1);
}

/**
 * For a case whose caller must be heard from within `limitMs`. A loaded machine can starve this process for that long.
 * Only if it did is a failure not final: the case runs once more, with three times the limit.
 */
export async function heardWithin(limitMs: number, body: (limitMs: number) => Promise<void>): Promise<void> {
  const stalls = monitorEventLoopDelay();
  stalls.enable();
  try {
    await body(limitMs);
  } catch (error) {
    if (stalls.max / 1e6 < limitMs / 3) throw error;
    await body(limitMs * 3);
  } finally {
    stalls.disable();
  }
}
