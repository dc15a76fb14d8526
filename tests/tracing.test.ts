// With OpenTelemetry's own SDK. Contract line T1 holds the rest, on every provider.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { context, SpanStatusCode } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { failover } from "@sandport/core";
import { startAwsEmulator, startGcpEmulator } from "@sandport/emulators";
import { aws } from "@sandport/provider-aws";
import { gcp } from "@sandport/provider-gcp";
import { local } from "@sandport/provider-local";
import { afterAll, describe, expect, test, vi } from "vitest";
import { failure, fakeBackend } from "../packages/core/test/fake-backend.ts";

context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
const home = await mkdtemp(join(tmpdir(), "sandport-tracing-"));
afterAll(() => rm(home, { recursive: true, force: true }));

function telemetry() {
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer("test");
  const all = () => exporter.getFinishedSpans();
  return {
    tracer,
    all,
    named: (name) => all().filter((span) => span.name === name),
    childrenOf: (parent) => all().filter((span) => span.parentSpanContext?.spanId === parent.spanContext().spanId),
    under: (name, work) => tracer.startActiveSpan(name, (span) => work().finally(() => span.end())),
  };
}
const namesOf = (spans) => spans.map(({ name }) => name);

describe.runIf(process.platform === "linux").concurrent("on real sandboxes", () => {
  test("calls that overlap each fall under their own caller's span", async () => {
    const { tracer, named, childrenOf, under } = telemetry();
    await using provider = local({ home, tracer });
    await using box = await provider.create();
    const [first, second] = await Promise.all(
      ["first", "second"].map((name, index) => under(name, () => box.run(`exit ${index}`))),
    );
    for (const [name, { jobId, exitCode }] of Object.entries({ first, second })) {
      const [run, ...others] = childrenOf(named(name)[0]);
      expect([run.name, run.status.code, others]).toEqual(["sandport.sandbox.run", SpanStatusCode.UNSET, []]);
      expect(run.attributes).toEqual({
        "sandport.provider": "local:namespaces",
        "sandport.sandbox.id": box.id,
        "sandport.job.id": jobId,
        "sandport.status": "exited",
        "sandport.exit_code": exitCode,
      });
      expect(childrenOf(run)[0]).toMatchObject({
        name: "sandport.request start",
        attributes: { "sandport.job.id": jobId },
      });
    }
  });

  test("a stream keeps its requests wherever it is read, and ends when it is left", async () => {
    const { tracer, named, childrenOf, under } = telemetry();
    await using provider = local({ home, tracer });
    await using box = await provider.create({ files: { note: "kept" } });
    const [bytes, output] = await under("opener", async () => [
      box.files.readStream("note"),
      box.stream("echo one; sleep 600"),
    ]);
    await under("reader", async () => {
      expect(await text(bytes)).toBe("kept");
      for await (const _ of output) break;
    });
    const [read, stream] = childrenOf(named("opener")[0]);
    expect(namesOf([read, stream])).toEqual(["sandport.files.readStream", "sandport.sandbox.stream"]);
    expect(namesOf(childrenOf(read))).toEqual(["sandport.request read"]);
    expect(namesOf(childrenOf(stream))).toContain("sandport.request cancel");
    expect(childrenOf(named("reader")[0])).toEqual([]);
  });

  test("a job's calls are spans, and a failed one has its code and no message", async () => {
    const { tracer, named, all } = telemetry();
    await using provider = local({ home, tracer });
    await using box = await provider.create();
    const { id } = await box.start("echo hunter2");
    await expect(box.job(id).waitFor({ log: "never" })).rejects.toThrow("hunter2");
    expect(named("sandport.job.waitFor")).toMatchObject([
      { status: { code: SpanStatusCode.ERROR }, attributes: { "error.type": "WAIT_FAILED", "sandport.job.id": id } },
    ]);
    expect(JSON.stringify(all().map((span) => [span.attributes, span.status, span.events]))).not.toContain("hunter2");
  });

  test.each([
    ["gcp", gcp, startGcpEmulator],
    ["aws", aws, startAwsEmulator],
  ])("a throttled request to %s has its HTTP status", async (_, cloud, start) => {
    const { tracer, named } = telemetry();
    const events = [];
    await using emulator = await start({ backing: local({ home }) });
    await using provider = cloud({ ...emulator.options, tracer, onEvent: (event) => events.push(event) });
    emulator.inject(429, { operation: "create" });
    await using _box = await provider.create();
    const failed = { operation: "create", code: "RATE_LIMITED", httpStatus: 429 };
    expect(events.filter(({ code }) => code).slice(0, 2)).toMatchObject([
      { type: "request", ...failed },
      { type: "retry", attempt: 1, ...failed },
    ]);
    expect(named("sandport.request create")).toMatchObject([
      { status: { code: SpanStatusCode.ERROR }, attributes: { "http.response.status_code": 429 } },
      { status: { code: SpanStatusCode.UNSET } },
    ]);
  });
});

test("a failover's call holds those of its providers, and says why it moved on", async () => {
  const { tracer, named, childrenOf, under } = telemetry();
  const [down, up] = [fakeBackend({ name: "fake:down" }), fakeBackend({ name: "fake:up" })];
  down.on.create = () => Promise.reject(failure("ACCESS_DENIED", "none"));
  const box = await under("turn", () => failover([down.provider({ tracer }), up.provider({ tracer })]).create());
  const [create] = childrenOf(named("turn")[0]);
  expect(create.attributes).toEqual({
    "sandport.provider": "failover(fake:down, fake:up)",
    "sandport.sandbox.id": box.id,
  });
  expect(childrenOf(create)).toMatchObject([
    { name: "sandport.provider.create", attributes: { "sandport.provider": "fake:down", "sandport.effect": "none" } },
    { name: "sandport.recovery failover", attributes: { "sandport.code": "ACCESS_DENIED" } },
    { name: "sandport.provider.create", attributes: { "sandport.provider": "fake:up" } },
    { name: "sandport.progress failover" },
  ]);
});

test("a later look for orphans is a trace of its own", async () => {
  const { tracer, named, childrenOf, under } = telemetry();
  const backend = fakeBackend();
  backend.on.create = () => Promise.reject(failure("PROVIDER_UNAVAILABLE", "unknown"));
  await using provider = backend.provider({ tracer, budgets: { readyMs: 50 } });
  await expect(under("turn", () => provider.create())).rejects.toMatchObject({ code: "OUTCOME_UNKNOWN" });
  const look = await vi.waitUntil(() => named("sandport.orphans")[0], 60_000);
  expect([look.parentSpanContext, namesOf(childrenOf(look))]).toEqual([undefined, ["sandport.request list"]]);
});

test.each([
  ["throws after the work has begun", (_name, _options, work) => [work({}), JSON.parse("{")]],
  ["calls the work twice", (_name, _options, work) => [work({}), work({})]],
  ["never calls it", () => {}],
])("a tracer that %s makes one sandbox", async (_, startActiveSpan) => {
  const { provider, machines } = fakeBackend();
  const { id } = await provider({ tracer: { startActiveSpan } }).create();
  expect([...machines.keys()]).toEqual([id]);
});

test("a tracer's provider is refused, naming what to pass", () => {
  expect(() => fakeBackend().provider({ tracer: new BasicTracerProvider() })).toThrow(/options\.tracer.*getTracer/);
});
