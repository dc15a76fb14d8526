import { SandboxError } from "@sandport/core";
import type { ChannelRequest } from "@sandport/core/driver";
import { expect } from "vitest";
import { ALWAYS } from "../faults/wire.ts";
import { type Case, pin } from "../suite/case.ts";
import { collect, failure, sh } from "../suite/checks.ts";
import { stranger } from "../suite/stranger.ts";
import { gate, sleeper, tally } from "../suite/witnesses.ts";
import { IMPATIENT } from "./delivery.ts";

const pretend = async (): Promise<void> => {};

export const endingCases: readonly Case[] = [
  pin("L9", "terminate resolves when the sandbox is gone, jobs and all, and again after that", async (t) => {
    const provider = t.provider();
    const box = await provider.create();
    await box.start("trap '' TERM; sleep 600");
    await box.terminate();
    expect(await t.exists(box.id)).toBe(false);
    await box.terminate();
    await t.provider().terminate(box.id);
  }),
  pin("L9", "one that is still there at the end of the budget is an error", { except: ["A3"] }, async (t) => {
    const box = await t.box({ budgets: { terminateMs: 300 } });
    t.wire.inject("delete", pretend, ALWAYS);
    const error = await failure(box.terminate(), "OUTCOME_UNKNOWN", { sandboxId: box.id });
    expect(error.message).toContain("may still be running");
  }),
  pin("L9", "a denied delete is an error, never success", async (t) => {
    const box = await t.box({});
    t.wire.inject("delete", "deny", ALWAYS);
    await failure(box.terminate(), "ACCESS_DENIED");
    expect(await sh(box, "echo alive")).toBe("alive\n");
  }),
  pin("L9", "a denied look after the delete is no proof that it is gone", { except: ["A3"] }, async (t) => {
    const box = await t.box({});
    t.wire.inject("delete", pretend, ALWAYS);
    t.wire.inject("get", "deny", ALWAYS);
    await failure(box.terminate(), "ACCESS_DENIED");
  }),

  pin("L10", "every call on a gone sandbox is SANDBOX_GONE", async (t) => {
    const made = await t.provider().create();
    const { id } = await made.start("true");
    await made.terminate();
    for (const box of [made, t.provider().connect(made.ref)]) {
      const calls = [
        () => box.run("true"),
        () => box.start("true"),
        () => collect(box.stream("true")),
        () => box.job(id).poll(),
        () => box.files.read("a"),
        () => box.files.write("a", "b"),
        () => box.info(),
      ];
      for (const call of calls) await failure(call, "SANDBOX_GONE", { effect: "none", retryable: false });
    }
    if (!t.driver.bootsOnCall) expect(t.wire.count("delete")).toBe(1);
  }),
  pin("L10", "an answer that sounds like gone counts only if a lookup agrees", { except: ["A2", "B"] }, async (t) => {
    const box = await t.box(IMPATIENT);
    t.wire.inject(
      "stat",
      () => Promise.reject(new SandboxError("SANDBOX_GONE", "Not found.", { effect: "none" })),
      ALWAYS,
    );
    await failure(box.files.stat("a"), "SANDBOX_UNREACHABLE");
    t.wire.mend();
    expect([await sh(box, "echo alive"), t.wire.count("delete")]).toEqual(["alive\n", 0]);
  }),

  pin("L11", "generation is the same on every handle, and differs between sandboxes", async (t) => {
    const [box, other, provider] = [await t.box(), await t.box(), t.provider()];
    const handles = [provider.connect(box.ref), await provider.get(box.id)];
    expect(handles.map((handle) => handle?.generation)).toEqual([box.generation, box.generation]);
    if (provider.traits.recovery) expect(other.generation).not.toBe(box.generation);
  }),
  pin("L11", "no command of an old handle runs on another machine behind its id", { except: ["B5"] }, async (t) => {
    const [old, other] = [await t.provider().create(), await t.box()];
    const runs = tally(other);
    const channel = t.driver.channel?.(other.id);
    t.defer(() => channel?.close?.());
    t.wire.inject(
      "start resolve poll stat identify",
      async (call) =>
        call.sandboxId === old.id ? channel?.run(call.input as ChannelRequest, call.signal) : call.send(),
      ALWAYS,
    );
    await failure(old.run(runs.mark), "SANDBOX_GONE", { effect: "none" });
    await failure(old.files.stat("."), "SANDBOX_GONE");
    expect(await runs.count()).toBe(0);
    await old.terminate();
    expect(await t.exists(old.id)).toBe(false);
  }),

  pin("L12", "a ref is URL-safe, and connecting with it costs no round trip", async (t) => {
    const { ref, id, workdir, expiresAt } = await t.box();
    const box = t.provider().connect(ref);
    expect([encodeURIComponent(ref), t.wire.calls, box]).toMatchObject([ref, [], { ref, id, workdir, expiresAt }]);
    await sh(box, "true");
    expect(t.wire.count("get find identify init")).toBe(0);
  }),
  pin("L12", "another provider's ref is PROVIDER_MISMATCH, naming both", async (t) => {
    const provider = t.provider();
    const { id, ref } = await stranger(t, provider.name.replace(/(:.*)?$/, ":future")).create();
    t.adopt(id);
    for (const call of [() => provider.connect(ref), () => provider.getOrCreate({ ref })]) {
      const { message } = await failure(call, "PROVIDER_MISMATCH", { effect: "none" });
      expect([message.includes(provider.name), message.includes(":future")]).toEqual([true, true]);
    }
    expect(t.wire.count("get create identify")).toBe(0);
  }),
  pin("L12", "text that is no ref is INVALID_INPUT", async (t) => {
    const [{ id, ref: whole }, provider] = [await t.box(), t.provider()];
    for (const ref of ["", "nonsense", id, whole.slice(0, -8), `${whole}/..`]) {
      await failure(() => provider.connect(ref), "INVALID_INPUT");
      await failure(provider.getOrCreate({ ref }), "INVALID_INPUT");
    }
  }),

  pin("L13", "disposal terminates a sandbox from create, and no other", async (t) => {
    const provider = t.provider();
    const made = await provider.create();
    const { sandbox: named } = await provider.getOrCreate({ name: t.unique() });
    const again = await provider.getOrCreate({ ref: made.ref });
    const others = [provider.connect(made.ref), await provider.get(made.id), again.sandbox, named];
    for (const handle of others) await handle?.[Symbol.asyncDispose]();
    expect([t.wire.count("delete"), await sh(made, "echo alive")]).toEqual([0, "alive\n"]);
    await made[Symbol.asyncDispose]();
    await provider[Symbol.asyncDispose]();
    expect([await t.exists(made.id), await t.exists(named.id)]).toEqual([false, true]);
  }),
  pin("L13", "a process that closes nothing still exits, and its sandbox lives on", async (t) => {
    const other = t.child<null, string>(null, async (provider, _, report) => {
      const box = await provider.create();
      report(box.ref);
      await box.files.write("mark", "text");
      await box.start("sleep 600");
      for await (const _ of box.stream("echo out"));
    });
    const box = t.provider().connect(await other.next());
    t.adopt(box.id);
    expect([await other.exited, await sh(box, "cat mark")]).toEqual([0, "text"]);
  }),

  pin(
    "L14",
    "files, env and keys survive pauses, and a job goes on or says that it was lost",
    { needs: ["pause"] },
    async (t) => {
      const provider = t.provider();
      const box = await provider.create({ env: { A: "env" }, files: { log: "file\n" } });
      const once = (idempotencyKey: string) => box.run("echo $A >>log; cat log", { idempotencyKey });
      const first = await once("first");
      const job = await box.start("until [ -e go ]; do sleep 0.1; done");
      for (let round = 0; round < 2; round++) {
        await box.pause();
        await failure(box.run("true"), "SANDBOX_PAUSED", { effect: "none" });
        await box.resume();
      }
      expect([await once("first"), (await once("second")).stdout]).toEqual([first, "file\nenv\nenv\n"]);
      expect((await t.provider().get(box.id))?.generation).toBe(box.generation);
      await sh(box, "touch go");
      const ending = await job.wait().then(
        ({ status }) => status,
        ({ code }) => code,
      );
      expect(provider.traits.pauseKeepsProcesses ? ["exited"] : ["exited", "OUTCOME_UNKNOWN"]).toContain(ending);
    },
  ),
  pin(
    "L14",
    "processes survive pauses, and any provider's calls meanwhile are SANDBOX_PAUSED",
    { needs: ["pause"], except: ["G1"] },
    async (t) => {
      const box = await t.provider().create({ files: { mark: "text" } });
      const [hold, child] = [await gate(box), sleeper(box)];
      const job = await box.start(`${child.command} & ${hold.wait}; cat mark`);
      for (let round = 0; round < 2; round++) {
        await box.pause();
        expect(await box.info()).toMatchObject({ state: "paused" });
        await failure(box.run("true"), "SANDBOX_PAUSED");
        await failure(t.provider().connect(box.ref).files.read("mark"), "SANDBOX_PAUSED");
        await box.resume();
      }
      await child.reaches(1);
      await hold.open();
      expect(await job.wait()).toMatchObject({ ok: true, stdout: "text" });
    },
  ),
  pin("L14", "get wakes nothing, a ref is replaced, and a name is resumed", { needs: ["pause"] }, async (t) => {
    const [provider, key] = [t.provider(), { name: t.unique() }];
    const { sandbox } = await provider.getOrCreate(key);
    await sandbox.pause();
    await sandbox.pause();
    expect(await (await t.provider().get(sandbox.id))?.info()).toMatchObject({ state: "paused" });
    expect(await provider.getOrCreate({ ref: sandbox.ref })).toMatchObject({ created: true });
    expect(await provider.getOrCreate(key)).toMatchObject({ created: false, sandbox: { id: sandbox.id } });
    expect(await sh(sandbox, "echo awake")).toBe("awake\n");
    await sandbox.pause();
    await sandbox.terminate();
    expect(await t.exists(sandbox.id)).toBe(false);
  }),
];
