import type { Tracer as OpenTelemetryTracer, TracerProvider } from "@opentelemetry/api";
import { expectTypeOf, test } from "vitest";
import type { ProviderOptions, Tracer } from "../index.ts";

test("OpenTelemetry's tracer fits, and its provider does not", () => {
  expectTypeOf<OpenTelemetryTracer>().toExtend<Tracer>();
  expectTypeOf<{ tracer: OpenTelemetryTracer }>().toExtend<ProviderOptions>();
  expectTypeOf<TracerProvider>().not.toExtend<Tracer>();
});
