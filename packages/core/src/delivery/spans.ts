// The only code that touches a tracer. A tracer that fails changes nothing about the work that it watches.
import type { ProviderEvent } from "../api/provider-options.ts";
import type { Span, SpanAttributes, SpanOptions, Tracer } from "../api/tracer.ts";

export interface OpenSpan {
  /** An "error.type" among them marks the span as failed. */
  note(attributes: SpanAttributes): void;
  /** Only the first call counts. */
  end(): void;
}

/** Calls `work` exactly once, with the span active. `work` has to end it. */
export function inSpan<T>(tracer: Tracer, name: string, options: SpanOptions, work: (span: OpenSpan) => T): T {
  let outcome: { value: T } | { error: unknown } | undefined;
  const run = (span: Span | undefined): NonNullable<typeof outcome> => {
    try {
      outcome ??= { value: work(guarded(span)) };
    } catch (error) {
      outcome = { error };
    }
    return outcome;
  };
  quietly(() => tracer.startActiveSpan(`sandport.${name}`, options, run));
  const settled = run(undefined);
  if ("error" in settled) throw settled.error;
  return settled.value;
}

/** A request is reported when it has ended, so its span is dated back. Any other event is a span of no length. */
export function traceEvent(tracer: Tracer, event: ProviderEvent): void {
  const { type, operation, durationMs = 0 } = event;
  const isRequest = type === "request";
  const options = { startTime: Date.now() - (isRequest ? durationMs : 0) };
  inSpan(tracer, `${type} ${operation}`, options, (span) => {
    span.note({
      "sandport.operation": operation,
      "sandport.sandbox.id": event.sandboxId,
      "sandport.job.id": event.jobId,
      "sandport.attempt": event.attempt,
      "http.response.status_code": event.httpStatus,
      ...(isRequest
        ? { "error.type": event.code }
        : { "sandport.code": event.code, "sandport.message": event.message }),
    });
    span.end();
  });
}

function guarded(started: Span | undefined): OpenSpan {
  let span = started;
  return {
    note(attributes) {
      const given = Object.entries(attributes).filter(([, value]) => value !== undefined);
      quietly(() => span?.setAttributes(Object.fromEntries(given)));
      if (attributes["error.type"]) quietly(() => span?.setStatus({ code: 2 }));
    },
    end() {
      quietly(() => span?.end());
      span = undefined;
    },
  };
}

function quietly(act: () => unknown): void {
  try {
    act();
  } catch {}
}
