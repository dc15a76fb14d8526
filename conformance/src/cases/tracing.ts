import { AsyncLocalStorage } from "node:async_hooks";
import type { Tracer } from "@sandport/core";
import { expect } from "vitest";
import { type Case, pin } from "../suite/case.ts";
import { collect, failure, sh } from "../suite/checks.ts";

interface Recorded {
  readonly name: string;
  readonly parent: Recorded | undefined;
  readonly attributes: Record<string, unknown>;
  ends: number;
}

/** The suite is published, and needs no tracing library. */
function recorder(): { tracer: Tracer; spans: Recorded[] } {
  const active = new AsyncLocalStorage<Recorded>();
  const spans: Recorded[] = [];
  const tracer: Tracer = {
    startActiveSpan(name, { attributes }, work) {
      const span: Recorded = { name, parent: active.getStore(), attributes: { ...attributes }, ends: 0 };
      spans.push(span);
      const setAttributes = (more: object): unknown => Object.assign(span.attributes, more);
      active.run(span, work, { setAttributes, setStatus: () => {}, end: () => void span.ends++ });
    },
  };
  return { tracer, spans };
}

export const tracingCases: readonly Case[] = [
  pin("T1", "each call is one span, and no span or event holds what the caller sent", async (t) => {
    const { tracer, spans } = recorder();
    const [box, secret, path] = [await t.box({ tracer }), t.unique("secret"), t.unique()];
    await box.files.write(path, secret);
    await collect(box.stream(`cat ${path}; echo ${secret} $WORD`, { env: { WORD: secret } }));
    await failure(box.run([secret]), "COMMAND_NOT_FOUND");

    const calls = spans.filter(({ parent, attributes }) => !parent && attributes["sandport.provider"]);
    expect(calls).toMatchObject([
      { name: "sandport.files.write", ends: 1, attributes: { "sandport.sandbox.id": box.id } },
      { name: "sandport.sandbox.stream", ends: 1, attributes: { "sandport.exit_code": 0 } },
      { name: "sandport.sandbox.run", ends: 1, attributes: { "error.type": "COMMAND_NOT_FOUND" } },
    ]);
    for (const call of calls) {
      const requests = spans.filter(({ parent, name }) => parent === call && name.startsWith("sandport.request "));
      expect(requests, `the requests of ${call.name}`).not.toEqual([]);
    }
    expect(JSON.stringify([spans, t.events])).not.toContain(secret);
  }),

  pin("T1", "a retry and a recovery are beneath their call, and say why", { except: ["B"] }, async (t) => {
    const { tracer, spans } = recorder();
    const box = await t.box({ tracer });
    t.wire.inject("start", "throttle");
    t.wire.inject("start", "drop-reply");
    const { jobId } = await box.run("true");
    expect(t.events.filter(({ type }) => type === "retry" || type === "recovery").slice(0, 2)).toMatchObject([
      { type: "retry", jobId, attempt: 1, code: "RATE_LIMITED" },
      { type: "recovery", jobId, code: "PROVIDER_UNAVAILABLE" },
    ]);
    const beneath = spans.filter(({ parent }) => parent?.name === "sandport.sandbox.run").map(({ name }) => name);
    expect(beneath.slice(0, 4)).toEqual(
      ["request", "retry", "request", "recovery"].map((type) => `sandport.${type} start`),
    );
  }),

  pin("T1", "a listener and a tracer that throw change nothing", async (t) => {
    const broken = (): never => expect.fail("This is thrown on purpose.");
    const box = await t.box({ onEvent: broken, tracer: { startActiveSpan: broken } });
    expect(await sh(box, "echo up")).toBe("up\n");
  }),
];
