import { expect } from "vitest";
import { faults } from "../../faults/faults.ts";
import { type Case, pin } from "../../suite/case.ts";
import { failure, sh, until } from "../../suite/checks.ts";
import type { AwsBackend } from "./backend.ts";
import { watchRequests } from "./requests.ts";

const alone = { alone: true };

export const agentRuntimeCases: readonly Case<AwsBackend>[] = [
  pin("A1", "an agent that was killed comes back, and still ends the sandbox at ttlMs", async (t) => {
    const provider = t.provider();
    const box = await provider.create({ ttlMs: 30_000 });
    const findAgent = "grep -lx sandport-agent /proc/[0-9]*/comm | cut -d/ -f3";
    const pid = await sh(box, findAgent);
    await sh(box, `kill -9 ${pid}`);
    expect(await sh(box, findAgent)).not.toBe(pid);
    await until("its lifetime is over", async () => (await provider.get(box.id)) === undefined);
    expect(Date.now()).toBeGreaterThanOrEqual(box.expiresAt.getTime() - 50);
  }),

  pin("E1", "the agent refuses an extension from inside, and keeps one from outside over a restart", async (t) => {
    const box = await t.provider().create({ ttlMs: 600_000 });
    const expiresAt = await box.extend(1_200_000);
    const findAgent = "grep -lx sandport-agent /proc/[0-9]*/comm | cut -d/ -f3";
    const port = "$(tr '\\0' '\\n' </proc/$agent/environ | sed -n 's/^SANDPORT_AGENT_PORT=//p')";
    const body = JSON.stringify({ v: 1, op: "extend", now: Date.now(), ttlMs: 3_600_000, maxTtlMs: 3_600_000 });
    const ask = `fetch("http://127.0.0.1:" + (process.argv[2] || 8080), { method: "POST", body: process.argv[1] }).then((r) => r.text()).then(console.log)`;
    expect(await sh(box, `agent=$(${findAgent}); node -e '${ask}' '${body}' ${port}`)).toMatch(/^CALLER_REFUSED/);
    await sh(box, `kill -9 $(${findAgent})`);
    expect(await t.provider().get(box.id)).toMatchObject({ expiresAt });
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
    const provider = t.provider();
    const error = await failure(provider.create({ signal: controller.signal }), "ABORTED", { effect: "unknown" });
    // While it is open, it would stop the machine by itself.
    await provider.close();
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
