import * as z from "zod/mini";
import { invalidInput, parseInput } from "../validation/parse-input.ts";
import * as schemas from "../validation/schemas.ts";
import type { Budgets, ProviderEvent, ProviderOptions } from "./provider-options.ts";

const budget = z.optional(schemas.durationMs);
const providerOptions = z.strictObject({
  scope: z.optional(schemas.freeText),
  maxTtlMs: z.optional(schemas.durationMs),
  onEvent: z.optional(schemas.callback<(event: ProviderEvent) => void>()),
  budgets: z.optional(
    z.strictObject({ readyMs: budget, requestMs: budget, retryMs: budget, terminateMs: budget, abandonMs: budget }),
  ),
});

export function parseProviderOptions(options: unknown = {}): ProviderOptions {
  return parseInput(providerOptions, options, "options");
}

/** The caller's choices, over the driver's, over the core's. */
export function resolveBudgets(chosen: ProviderOptions["budgets"] = {}, driver: Partial<Budgets> = {}): Budgets {
  const requestMs = chosen.requestMs ?? driver.requestMs ?? 30_000;
  const retryMs = chosen.retryMs ?? driver.retryMs ?? 60_000;
  const silenceMs = requestMs + retryMs;
  if (chosen.abandonMs !== undefined && chosen.abandonMs <= silenceMs) {
    throw invalidInput(
      `options.budgets.abandonMs must be above requestMs + retryMs (${silenceMs} ms), ` +
        "or a command could be abandoned while its caller is recovering a reply.",
    );
  }
  const driverAbandonMs = driver.abandonMs !== undefined && driver.abandonMs > silenceMs ? driver.abandonMs : undefined;
  return Object.freeze({
    readyMs: chosen.readyMs ?? driver.readyMs ?? 60_000,
    requestMs,
    retryMs,
    terminateMs: chosen.terminateMs ?? driver.terminateMs ?? 60_000,
    abandonMs: chosen.abandonMs ?? driverAbandonMs ?? silenceMs + 30_000,
  });
}
