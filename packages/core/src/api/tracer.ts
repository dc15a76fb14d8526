/** The part of OpenTelemetry's `Tracer` that sandport uses. Pass `trace.getTracer("sandport")`. */
export interface Tracer {
  /** Calls `work` at once, with a new span that is the active one for all that `work` starts. */
  startActiveSpan(name: string, options: SpanOptions, work: (span: Span) => void): unknown;
}

export type SpanAttributes = Record<string, string | number | boolean | undefined>;

export interface SpanOptions {
  attributes?: SpanAttributes;
  /** In milliseconds since 1970. Default now. */
  startTime?: number;
  /** It has no parent, whichever span is active. */
  root?: boolean;
}

export interface Span {
  setAttributes(attributes: SpanAttributes): unknown;
  /** 2 is an error. */
  setStatus(status: { code: 2 }): unknown;
  end(): void;
}
