// Puts a span around each method of the objects that users hold. Without a tracer, none of this runs.
import { AsyncLocalStorage } from "node:async_hooks";
import type { CommandEnd } from "../api/command.ts";
import type { Job } from "../api/job.ts";
import type { Sandbox } from "../api/sandbox.ts";
import { SandboxError } from "../api/sandbox-error.ts";
import type { SandboxProvider } from "../api/sandbox-provider.ts";
import { capabilitiesKey } from "../api/supports.ts";
import type { SpanAttributes, Tracer } from "../api/tracer.ts";
import { inSpan, type OpenSpan } from "../delivery/spans.ts";
import { streamOf } from "../files/sandbox-files.ts";

type Method = (...args: unknown[]) => unknown;

/** These only make a handle, and send no request. */
const UNTRACED: readonly PropertyKey[] = ["connect", "job"];

export function traceProvider(tracer: Tracer, provider: SandboxProvider): void {
  traceMethods(tracer, provider, "provider", { "sandport.provider": provider.name });
}

export function traceSandbox(tracer: Tracer, providerName: string, sandbox: Sandbox): void {
  const attributes = { "sandport.provider": providerName, "sandport.sandbox.id": sandbox.id };
  const traceJob = (job: Job): Job => traceMethods(tracer, job, "job", { ...attributes, "sandport.job.id": job.id });
  const { start, job } = sandbox;
  sandbox.start = async (...args) => traceJob(await start(...args));
  sandbox.job = (key) => traceJob(job(key));
  traceMethods(tracer, sandbox, "sandbox", attributes);
  traceMethods(tracer, sandbox.files, "files", attributes);
}

/** Changes `target` in place, so that its getters stay live, and a method that it gains later is not missed. */
function traceMethods<T extends object>(tracer: Tracer, target: T, kind: string, attributes: SpanAttributes): T {
  for (const key of Reflect.ownKeys(target)) {
    const method: unknown = Object.getOwnPropertyDescriptor(target, key)?.value;
    if (typeof method !== "function" || UNTRACED.includes(key)) continue;
    const name = `${kind}.${key === Symbol.asyncDispose ? "dispose" : String(key)}`;
    const traced: Method = (...args) =>
      inSpan(tracer, name, { attributes }, (span) => watch(span, () => method.apply(target, args)));
    Reflect.set(target, key, traced);
  }
  return target;
}

/** The span lasts until a promise has settled, or a stream has been read to its end or left. */
function watch(span: OpenSpan, call: () => unknown): unknown {
  const finish = (value: unknown): unknown => {
    span.note(attributesOf(value));
    span.end();
    return value;
  };
  try {
    const result = call();
    if (result instanceof Promise) return result.then(finish, (error: unknown) => fail(span, error));
    if (!(Symbol.asyncIterator in Object(result))) return finish(result);
    const items = watchItems(span, result as AsyncIterable<Uint8Array>);
    return result instanceof ReadableStream ? streamOf(items) : items;
  } catch (error) {
    return fail(span, error);
  }
}

function watchItems<T>(span: OpenSpan, source: AsyncIterable<T>): AsyncIterableIterator<T> {
  // Otherwise the requests for each item would fall under whichever span is active where it is read.
  const underSpan = AsyncLocalStorage.snapshot();
  const iterator = source[Symbol.asyncIterator]();
  const step = async (take: () => Promise<IteratorResult<T>> | undefined): Promise<IteratorResult<T>> => {
    const next = await underSpan(take)?.catch((error: unknown) => fail(span, error));
    if (isEnding(next?.value)) span.note(attributesOf(next.value));
    if (!next || next.done) span.end();
    return next ?? { done: true, value: undefined };
  };
  return {
    next: () => step(() => iterator.next()),
    return: (value) => step(() => iterator.return?.(value)),
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

/** The message is left out, since it may quote a command or its output. */
function fail(span: OpenSpan, error: unknown): never {
  span.note(
    SandboxError.is(error)
      ? { "error.type": error.code, "sandport.effect": error.effect, "sandport.job.id": error.jobId }
      : { "error.type": "_OTHER" },
  );
  span.end();
  throw error;
}

function isEnding(value: unknown): value is CommandEnd {
  return typeof value === "object" && value !== null && "jobId" in value && "cleanup" in value;
}

function attributesOf(value: unknown): SpanAttributes {
  if (isEnding(value)) {
    const { jobId, status, exitCode } = value;
    return { "sandport.job.id": jobId, "sandport.status": status, "sandport.exit_code": exitCode ?? undefined };
  }
  if (typeof value !== "object" || value === null) return {};
  if (capabilitiesKey in value) return { "sandport.sandbox.id": (value as unknown as Sandbox).id };
  if ("waitFor" in value) return { "sandport.job.id": (value as Job).id };
  if ("sandbox" in value && "created" in value) {
    return { ...attributesOf(value.sandbox), "sandport.created": value.created === true };
  }
  return {};
}
