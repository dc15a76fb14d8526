import * as z from "zod/mini";
import { invalidInput, parseInput } from "./parse-input.ts";
import type { Budgets, ProviderEvent, ProviderOptions } from "./provider-options.ts";
import * as schemas from "./schemas.ts";
import type { Tracer } from "./tracer.ts";

const budget = z.optional(schemas.durationMs);
const providerOptions = z.strictObject({
  scope: z.optional(schemas.freeText),
  maxTtlMs: z.optional(schemas.durationMs),
  onEvent: z.optional(schemas.callback<(event: ProviderEvent) => void>()),
  tracer: z.optional(
    z.custom<Tracer>(
      (value) => typeof Object(value).startActiveSpan === "function",
      'must be an OpenTelemetry tracer, such as trace.getTracer("sandport")',
    ),
  ),
  budgets: z.optional(
    z.strictObject({
      readyMs: budget,
      startMs: budget,
      requestMs: budget,
      retryMs: budget,
      terminateMs: budget,
      abandonMs: budget,
    }),
  ),
});

export function parseProviderOptions(options: unknown = {}): ProviderOptions {
  return parseInput(providerOptions, options, "options");
}

/** The caller's choices, over the driver's, over the core's. */
export function resolveBudgets(
  chosen: ProviderOptions["budgets"] = {},
  driver: Partial<Budgets> = {},
): Required<Budgets> {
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
    startMs: chosen.startMs ?? driver.startMs ?? 600_000,
    requestMs,
    retryMs,
    terminateMs: chosen.terminateMs ?? driver.terminateMs ?? 60_000,
    abandonMs: chosen.abandonMs ?? driverAbandonMs ?? silenceMs + 30_000,
  });
}
