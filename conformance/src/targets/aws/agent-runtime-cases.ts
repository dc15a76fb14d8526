import { expect } from "vitest";
import { faults } from "../../faults/faults.ts";
import { type Case, pin } from "../../suite/case.ts";
import { failure, until } from "../../suite/checks.ts";
import type { AwsBackend } from "./backend.ts";
import { watchRequests } from "./requests.ts";

const alone = { alone: true };

export const agentRuntimeCases: readonly Case<AwsBackend>[] = [
  pin("A1", "a machine outlasts the idle timeout until ttlMs, and then goes with no client", alone, async (t) => {
    const lifecycle = t.backend.service.runtimes.provided.settings.lifecycleConfiguration;
    const { idleRuntimeSessionTimeout } = lifecycle;
    lifecycle.idleRuntimeSessionTimeout = 0.2;
    const creating = t.provider().create({ ttlMs: 3000 });
    const box = await creating.finally(() => Object.assign(lifecycle, { idleRuntimeSessionTimeout }));
    await until("the machine has gone", async () => !(await t.exists(box.id)));
    expect(Date.now()).toBeGreaterThanOrEqual(box.expiresAt.getTime() - 50);
  }),

  pin("A1", "past ttlMs the agent refuses calls, and a name gets a new sandbox", async (t) => {
    const [provider, name] = [t.provider(), t.unique()];
    const { sandbox: first } = await provider.getOrCreate({ name }, { ttlMs: 3000 });
    await until("its lifetime is over", async () => (await provider.get({ name })) === undefined);
    expect(await t.exists(first.id), "the machine, until it is idle").toBe(true);
    await failure(first.run("true"), "SANDBOX_GONE", { effect: "none" });
    const { sandbox, created } = await provider.getOrCreate({ name });
    expect([created, (await sandbox.run("echo hi")).stdout]).toEqual([true, "hi\n"]);
    expect(sandbox.generation).not.toBe(first.generation);
  }),

  pin("A2", "a call on a stopped id boots a machine, which is stopped again", alone, async (t) => {
    const box = await t.provider().create();
    await box.terminate();
    const received = watchRequests(t.backend);
    await failure(t.provider().connect(box.ref).run("true"), "SANDBOX_GONE", { effect: "none" });
    expect(received()).toEqual(["execute", "delete"]);
    expect(await t.provider().get(box.id)).toBeUndefined();
    expect(await t.exists(box.id)).toBe(false);
  }),

  pin("A2", "a blank machine under a name is left, and has run nothing of the caller's", async (t) => {
    const [provider, name, mark] = [t.provider(), t.unique(), `/tmp/${t.unique()}`];
    const { sandbox: first } = await provider.getOrCreate({ name });
    await first.terminate();
    await failure(t.provider().connect(first.ref).run(`touch ${mark}`), "SANDBOX_GONE", { effect: "none" });
    expect(await t.exists(first.id)).toBe(true);
    const { sandbox, created } = await provider.getOrCreate({ name });
    expect([created, sandbox.id, await sandbox.files.stat(mark)]).toEqual([true, first.id, undefined]);
  }),

  pin("A3", "terminate is one stop, whether or not there is a machine", alone, async (t) => {
    const box = await t.provider().create();
    const received = watchRequests(t.backend);
    await box.terminate();
    await t.provider().terminate(box.id);
    expect(received()).toEqual(["delete", "delete"]);
    expect(await t.exists(box.id)).toBe(false);
  }),

  pin("A4", "a failed create whose probe may yet arrive is unknown, and names the sandbox", async (t) => {
    const controller = new AbortController();
    t.wire.inject("init", () => faults["drop-request"]().finally(() => controller.abort()));
    const error = await failure(t.provider().create({ signal: controller.signal }), "ABORTED", { effect: "unknown" });
    const id = error.sandboxId as string;
    await t.wire.deliver("init");
    expect(await t.exists(id), "the machine that the late probe booted").toBe(true);
    await t.provider().terminate(id);
    expect([id, await t.exists(id)]).toEqual([t.created[0], false]);
  }),

  pin("A4", "a failed create whose every request was answered has no effect", async (t) => {
    t.wire.inject("init", "throttle");
    t.wire.inject("init", "deny");
    const error = await failure(t.provider().create(), "ACCESS_DENIED", { effect: "none" });
    expect(error.sandboxId).toBeUndefined();
  }),

  pin("V3", "a session that sandport did not name is never called or stopped", alone, async (t) => {
    const received = watchRequests(t.backend);
    const id = "another-application-session-0123456789";
    expect(await t.provider().get(id)).toBeUndefined();
    await t.provider().terminate(id);
    expect(received()).toEqual([]);
  }),
];
