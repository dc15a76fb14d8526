import { setTimeout as delay } from "node:timers/promises";
import type { Sandbox } from "@sandport/core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { faults } from "../faults/faults.ts";
import { tap } from "../faults/tap.ts";
import { ALWAYS, Wire } from "../faults/wire.ts";
import { failure, sh, until } from "../suite/checks.ts";
import { startChild } from "../suite/child.ts";
import { type Cloud, openCloud } from "./cloud.ts";

const patiently = () => AbortSignal.timeout(120_000);
/** To this provider, every sandbox is too old for its creator to be still at work. */
const HASTY = { budgets: { readyMs: 1, startMs: 1 } };
const LOSE_RECORDS = "rm -rf /var/tmp/.sandport-[ag]* /tmp/.sandport-[ag]*";

function useCloud(runtime) {
  let cloud: Cloud;
  beforeAll(async () => {
    cloud = await openCloud(runtime);
  }, 120_000);
  afterAll(() => cloud?.[Symbol.asyncDispose](), 120_000);

  /** A provider whose scope and wire are the test's own. */
  return ({ task, onTestFinished }, options = {}) => {
    const [wire, events] = [new Wire(), []];
    const own = { scope: task.name, onEvent: (event) => events.push(event), ...options };
    const { provider, driver } = tap(cloud.backend.provider(own), { carry: (call) => wire.carry(call) });
    onTestFinished(() => provider.close());
    const exists = (id) => cloud.emulator.sandboxIds().includes(id);
    return { cloud, provider, driver, wire, events, exists };
  };
}

/** Has a create end unknown. Its request reaches the service after that, but is not listed until `wire.mend()`. */
async function orphanOf(wire, create) {
  const controller = new AbortController();
  wire.inject("create", () => {
    controller.abort();
    return faults["drop-request"]();
  });
  wire.inject("find", async () => [], ALWAYS);
  await failure(create({ signal: controller.signal }), "ABORTED", { effect: "unknown" });
  return (await wire.recorded("create").at(-1).send(patiently())).id;
}

const onLinux = describe.runIf(process.platform === "linux");

onLinux.concurrent("on aws:code-interpreter", { timeout: 300_000 }, () => {
  const open = useCloud("aws:code-interpreter");

  test("a named orphan is deleted", async (context) => {
    const { provider, wire, exists } = open(context);
    const id = await orphanOf(wire, (options) => provider.getOrCreate({ name: "a" }, options));
    wire.mend();
    await until("it was deleted", () => !exists(id));
  });

  test("a named orphan stays if another caller takes it over just as it is found", async (context) => {
    const { provider, wire } = open(context);
    const rival = open(context);
    const id = await orphanOf(wire, (options) => provider.getOrCreate({ name: "a" }, options));
    // The rival need not wait for a creator that is long gone.
    const aged = (record) => record && { ...record, createdAt: new Date(0) };
    rival.wire.inject("find", async (call) => (await call.send()).map(aged), ALWAYS);
    let taken: Promise<{ sandbox: Sandbox }>;
    let answered = false;
    wire.mend();
    wire.inject(
      "init",
      async (call) => {
        taken ??= rival.provider.getOrCreate({ name: "a" });
        await taken;
        return call.send().finally(() => (answered = true));
      },
      ALWAYS,
    );
    await until("both have asked for it", () => answered);
    const { sandbox } = await taken;
    expect([sandbox.id, await sh(sandbox, "echo up"), wire.count("delete")]).toEqual([id, "up\n", 0]);
  });

  test("a delete that failed is tried again", async (context) => {
    const { provider, wire, exists } = open(context);
    wire.inject("init", "deny");
    wire.inject("delete", "deny");
    const { sandboxId } = await failure(provider.create(), "ACCESS_DENIED", { effect: "applied" });
    await until("it was deleted", () => !exists(sandboxId));
  });

  test("close cuts a look short, and none follows", async (context) => {
    const { provider, wire, exists } = open(context);
    const id = await orphanOf(wire, (options) => provider.create(options));
    wire.mend();
    let look: AbortSignal;
    wire.inject("find", ({ signal }) => new Promise(() => (look = signal)));
    await until("it looks", () => look);
    await provider.close();
    const calls = wire.calls.length;
    expect(look.aborted).toBe(true);
    // Nothing can show that a look will never come. The next would have been due by now.
    await delay(2500);
    expect([wire.calls.length, exists(id)]).toEqual([calls, true]);
  });

  test.sequential("a process exits while it is still looking", async (context) => {
    const { cloud } = open(context);
    cloud.emulator.inject("drop-request", { operation: "create" });
    const child = startChild(
      cloud.backend.child,
      { budgets: { readyMs: 1000 } },
      async (provider, _, report) => report(await provider.create().catch((error) => error.code)),
      {},
    );
    context.onTestFinished(() => child.kill());
    expect([await child.next(), await child.exited]).toEqual(["OUTCOME_UNKNOWN", 0]);
  });
});

onLinux.concurrent.each(["aws:code-interpreter", "gcp:shell"])("on %s", { timeout: 300_000 }, (runtime) => {
  const open = useCloud(runtime);

  test("a later list tells an orphan from sandboxes that were used", async (context) => {
    const { provider, wire } = open(context);
    const [, robbed] = await Promise.all([provider.create(), provider.create()]);
    await robbed.run(`mkdir deep; echo work >deep/file; touch -d 2001-01-01 deep; ${LOSE_RECORDS}`).catch(() => {});
    await failure(robbed.run("true"), "SANDBOX_GONE");
    const id = await orphanOf(wire, (options) => provider.create(options));
    await provider.close();

    const later = open(context, HASTY);
    expect(await later.provider.list()).toHaveLength(3);
    await until("it is listed", async () => (await later.provider.list({ orphans: true })).length > 0);
    expect(await later.provider.list({ orphans: true })).toMatchObject([{ id }]);
    expect(await open(context).provider.list({ orphans: true }), "while its creator may be at work").toEqual([]);
    expect(later.wire.count("identify init"), "calls that would count as activity").toBe(0);
  });
});

onLinux("on aws:agent-runtime", { timeout: 300_000 }, () => {
  const open = useCloud("aws:agent-runtime");

  test("a machine that a late request boots after terminate is stopped again", async (context) => {
    const { ref, id } = await open(context).provider.create();
    const { provider, wire, exists } = open(context, HASTY);
    const box = provider.connect(ref);
    wire.inject("start", "drop-request");
    await sh(box, "true");

    let cameBack = false;
    wire.inject("delete", (call) => call.send());
    wire.inject("delete", async (call) => {
      await wire.recorded("start")[0].send(patiently());
      cameBack = exists(id);
      return call.send();
    });
    await box.terminate();
    await until("it came back, and was stopped", () => cameBack && !exists(id));
  });
});
