import { setTimeout as delay } from "node:timers/promises";
import { SandboxError } from "@sandport/core";
import { expect } from "vitest";
import type { AnySandbox } from "../suite/backend.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh, until } from "../suite/checks.ts";
import { patiently } from "../suite/patience.ts";

const MINUTE = 60_000;
const ENDED = ["SANDBOX_GONE", "OUTCOME_UNKNOWN"] as const;
/** What the backend's clock and this one may differ by. */
const SLACK_MS = 1000;

/** On a loaded machine a short time may run out during the steps that have to fit in it, so this tries longer ones. */
export async function inTime<T>(steps: (shortMs: number) => Promise<T>, shortMs = patiently(3000)): Promise<T> {
  const began = Date.now();
  try {
    return await steps(shortMs);
  } catch (error) {
    if (!SandboxError.is(error) || Date.now() < began + shortMs || shortMs > patiently(20_000)) throw error;
    return inTime(steps, shortMs * 3);
  }
}

/** Looking a sandbox up may be what ends it, so this waits inside it. */
async function outlive(box: AnySandbox, script = ""): Promise<SandboxError> {
  return failure(box.run(`${script}\nsleep ${patiently(120)}`, { timeoutMs: patiently(180_000) }), ENDED);
}

const extendCases: readonly Case[] = [
  pin("E1", "extend counts from now, never shortens, and survives a lost reply", { needs: ["extend"] }, async (t) => {
    const box = await t.provider().create({ ttlMs: 10 * MINUTE });
    const first = box.expiresAt;
    expect(await box.extend(MINUTE)).toEqual(first);
    t.wire.inject("extend", "drop-reply");
    const began = Date.now();
    const moved = await box.extend(20 * MINUTE);
    expect(t.wire.hits).toBe(1);
    expect(Number(moved)).toBeGreaterThan(began + 20 * MINUTE - SLACK_MS);
    expect(Number(moved)).toBeLessThan(Date.now() + 20 * MINUTE + SLACK_MS);
    const racing = await Promise.all(
      [25, 40, 30, 5].map((n) =>
        t
          .provider()
          .connect(box.ref)
          .extend(n * MINUTE),
      ),
    );
    expect(Number((await box.info()).expiresAt)).toBe(Math.max(...racing.map(Number)));
    expect(Number(box.expiresAt)).toBeGreaterThan(began + 40 * MINUTE - SLACK_MS);
  }),
  pin("E1", "every handle, the ref and list show the new expiry", { needs: ["extend"] }, async (t) => {
    const [provider, other, name] = [t.provider(), t.provider(), t.unique()];
    const { sandbox: box } = await provider.getOrCreate({ name }, { ttlMs: 10 * MINUTE });
    const { ref } = box;
    const sibling = provider.connect(ref);
    const expiresAt = await box.extend(20 * MINUTE);
    const handles = [
      box,
      sibling,
      t.provider().connect(box.ref),
      await t.provider().get(box.id),
      (await t.provider().getOrCreate({ name })).sandbox,
      (await t.provider().getOrCreate({ ref })).sandbox,
      await other.connect(ref).info(),
    ];
    expect(handles.map((handle) => handle?.expiresAt)).toEqual(handles.map(() => expiresAt));
    if (other.capabilities.list)
      expect((await other.list()).find(({ id }) => id === box.id)).toMatchObject({ expiresAt });
  }),
  pin("E1", "extend stops at the ceiling, which counts from the create", { needs: ["extend"] }, async (t) => {
    const box = await t.provider({ maxTtlMs: 20 * MINUTE }).create({ ttlMs: 10 * MINUTE });
    const ceiling = new Date(Number(box.expiresAt) + 10 * MINUTE);
    expect(await box.extend(365 * 24 * 60 * MINUTE)).toEqual(ceiling);
    expect(
      await t
        .provider()
        .connect(box.ref)
        .extend(60 * MINUTE),
    ).toEqual(ceiling);
    for (const ttlMs of [0, -1, Number.NaN, "1h"]) await failure(box.extend(ttlMs as number), "INVALID_INPUT");
    await box.terminate();
    await failure(box.extend(MINUTE), "SANDBOX_GONE");
  }),
  pin(
    "E1",
    "it lives past its first expiry and ends at the new one, whatever it does",
    { needs: ["extend"] },
    async (t) => {
      const { box, expiresAt } = await inTime(async (ttlMs) => {
        const provider = t.provider({ budgets: { readyMs: ttlMs } });
        const made = await provider.create({ ttlMs });
        const { ref, expiresAt: first } = made;
        const moved = await made.extend(Number(first) - Date.now() + ttlMs + 1500);
        await provider.close();
        return { box: t.provider().connect(ref), expiresAt: moved };
      });
      // Stops a container's own timer, and dates ahead all that a timer might read.
      const tamper = `for p in /proc/[0-9]*; do read -r n <$p/comm && [ "$n" = sleep ] && kill -STOP \${p#/proc/}; done
      touch -c -t 203701010000 /run/sandport* /dev/shm/.sandport*; true >/dev/shm/.sandport-ends-99999999; kill -WINCH 1`;
      const { message } = await outlive(box, tamper);
      expect(Date.now(), "when it was seen gone").toBeGreaterThan(Number(expiresAt) - SLACK_MS);
      expect(message, "its handle knows only the first expiry").not.toMatch(/: its lifetime ended/);
    },
  ),
  pin("E1", "a paused sandbox can be extended, and then resumed", { needs: ["extend", "pause"] }, async (t) => {
    const { box, first } = await inTime(async (ttlMs) => {
      const made = await t.provider({ budgets: { readyMs: ttlMs } }).create({ ttlMs });
      const { expiresAt } = made;
      await made.pause();
      await made.extend(10 * MINUTE);
      return { box: t.provider().connect(made.ref), first: expiresAt };
    });
    await delay(Number(first) + 3500 - Date.now());
    expect(await t.provider().get(box.id)).toMatchObject({ expiresAt: box.expiresAt });
    await box.resume();
    expect(await sh(box, "sleep 3; echo alive")).toBe("alive\n");
  }),
];

const idleCases: readonly Case[] = [
  pin("E2", "calls and a job keep it, and lookups do not", { needs: ["extend"] }, async (t) => {
    const { box, idleTimeoutMs, lastUse } = await inTime(async (idleTimeoutMs) => {
      const made = await t.provider().create({ idleTimeoutMs });
      for (const end = Date.now() + idleTimeoutMs + 2000; Date.now() < end; await delay(300)) await made.jobs();
      const seconds = Math.ceil(idleTimeoutMs / 1000) + 2;
      const began = Date.now();
      await made.start(`sleep ${seconds}`);
      return { box: made, idleTimeoutMs, lastUse: began + seconds * 1000 };
    }, patiently(2000));
    const provider = t.provider();
    await until("it has ended", async () => {
      if (provider.capabilities.list) await provider.list();
      return (await provider.get(box.id).catch(() => "ending")) === undefined;
    });
    expect(Date.now(), "when it was seen gone").toBeGreaterThan(lastUse + idleTimeoutMs - SLACK_MS);
    await failure(box.run("true"), "SANDBOX_GONE");
  }),
];

const labelCases: readonly Case[] = [
  pin("E5", "labels are any text, and select exactly", { needs: ["labels", "list"] }, async (t) => {
    const provider = t.provider();
    const run = t.unique();
    const awkward = JSON.parse(
      String.raw`{"__proto__":"x","a=b,c":"'\"$(id)\n\u0000\ud800🙂","empty":"","sandport.v1.label":"y"}`,
    );
    const labels = { ...awkward, run, user: "ada" };
    const [ada, adam] = await Promise.all([
      provider.create({ labels }),
      provider.create({ labels: { run, user: "adam" } }),
    ]);
    const idsWith = async (wanted: Record<string, string>): Promise<string[]> =>
      (await t.provider().list({ labels: { run, ...wanted } })).map(({ id }) => id).sort();
    expect(Object.entries((await t.provider().connect(ada.ref).info()).labels ?? {})).toEqual(Object.entries(labels));
    expect(await provider.list({ labels: { run, user: "adam" } })).toMatchObject([{ labels: { run, user: "adam" } }]);
    expect(await idsWith({})).toEqual([ada.id, adam.id].sort());
    for (const wanted of [{ user: "ada" }, { empty: "" }, awkward]) expect(await idsWith(wanted)).toEqual([ada.id]);
    for (const wanted of [{ user: "Ada" }, { user: "" }, { user: "adam", empty: "" }]) {
      expect(await idsWith(wanted)).toEqual([]);
    }
    for (const bad of [{ "": "a" }, { a: 1 }, ["a"], new Map(), "a=b"]) {
      await failure(provider.create({ labels: bad as never }), "INVALID_INPUT");
      await failure(provider.list({ labels: bad as never }), "INVALID_INPUT");
    }
    await failure(provider.create({ labels: { a: "x".repeat(16 * 1024) } }), "LIMIT_EXCEEDED");
  }),
  pin(
    "P4",
    "a snapshot is listed in its scope, and carries no labels",
    { needs: ["snapshots", "labels"] },
    async (t) => {
      const provider = t.provider({ scope: t.unique() });
      const began = Date.now();
      const snapshot = await t.snapshot(await provider.create({ labels: { a: "b" } }));
      const listed = await provider.listSnapshots();
      expect(listed).toMatchObject([{ snapshot }]);
      expect(Number(listed[0]?.createdAt)).toBeGreaterThan(began - SLACK_MS);
      expect(await t.provider({ scope: t.unique() }).listSnapshots()).toEqual([]);
      expect(await (await provider.create({ snapshot })).info()).not.toHaveProperty("labels");
      await provider.deleteSnapshot(snapshot);
      expect(await provider.listSnapshots()).toEqual([]);
    },
  ),
];

export const lastingCases: readonly Case[] = [...idleCases, ...extendCases, ...labelCases];
