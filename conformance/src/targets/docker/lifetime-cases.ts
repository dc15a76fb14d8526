// Each of a container's timers, with the others out of the way. Only the engine is asked, since a lookup ends a
// sandbox that is overdue.
import { randomBytes } from "node:crypto";
import { expect } from "vitest";
import * as z from "zod/mini";
import { inTime } from "../../cases/lasting.ts";
import { backgroundOf, hasExited } from "../../owners/background.ts";
import { pin } from "../../suite/case.ts";
import { failure, until } from "../../suite/checks.ts";
import type { Trial } from "../../suite/trial.ts";
import type { DockerBackend } from "./backend.ts";

/** A sandbox whose creator has been killed, and that creator's timer. */
async function orphan(t: Trial<DockerBackend>, ttlMs: number): Promise<{ id: string; ref: string; timer: number }> {
  const child = t.child<number, string[]>(ttlMs, async (provider, ttlMs, report) => {
    const box = await provider.create({ ttlMs }).catch(() => undefined);
    report(box ? [box.id, box.ref] : []);
    setInterval(() => {}, 60_000);
  });
  const [id, ref] = await child.next();
  if (!id || !ref) return ttlMs > 60_000 ? expect.fail("No sandbox was made.") : orphan(t, ttlMs * 3);
  t.adopt(id);
  const timer = await backgroundOf(child.pid, "sandport-timer");
  await child.kill();
  return { id, ref, timer };
}

async function expectEndAt(t: Trial<DockerBackend>, id: string, expiresAt: Date): Promise<void> {
  await until("the engine has removed it", async () => !(await t.backend.engine.has(id)), 120_000);
  expect(Date.now(), "when it was seen gone").toBeGreaterThan(Number(expiresAt) - 1000);
}

async function volumesOf(t: Trial<DockerBackend>, id: string): Promise<string[]> {
  const listing = z.object({ Volumes: z.nullish(z.array(z.object({ Name: z.string() }))) });
  const { Volumes } = (await t.backend.engine.ask("GET", "/volumes")).json(listing);
  return (Volumes ?? []).map(({ Name }) => Name).filter((name) => name.includes(id));
}

export const lifetimeCases = [
  pin<DockerBackend>(
    "E1",
    "a killed creator's timer follows an extension, ends a paused sandbox and exits",
    { needs: ["pause"] },
    async (t) => {
      const { id, timer, expiresAt } = await inTime(async (ttlMs) => {
        const made = await orphan(t, ttlMs);
        const box = t.provider().connect(made.ref);
        await box.pause();
        return { ...made, expiresAt: await box.extend(ttlMs + 3000) };
      }, 5000);
      await expectEndAt(t, id, expiresAt);
      await until("the timer has exited", () => hasExited(timer));
      expect(await volumesOf(t, id)).toEqual([]);
    },
  ),

  pin<DockerBackend>("E1", "with the timer killed too, the first process keeps an extension", async (t) => {
    const { id, expiresAt } = await inTime(async (ttlMs) => {
      const made = await orphan(t, ttlMs);
      if (!(await hasExited(made.timer))) process.kill(made.timer, "SIGKILL");
      return {
        ...made,
        expiresAt: await t
          .provider()
          .connect(made.ref)
          .extend(ttlMs + 5000),
      };
    }, 5000);
    await expectEndAt(t, id, expiresAt);
    await t.provider().list();
    expect(await volumesOf(t, id)).toEqual([]);
  }),

  pin<DockerBackend>("E1", "extensions leave one volume, which goes with the sandbox", async (t) => {
    const box = await t.provider().create({ ttlMs: 600_000 });
    for (const minutes of [20, 30]) await box.extend(minutes * 60_000);
    expect(await volumesOf(t, box.id)).toEqual([`sandport-deadline-${box.id}-${Number(box.expiresAt)}`]);
    await box.terminate();
    expect(await volumesOf(t, box.id)).toEqual([]);
  }),

  pin<DockerBackend>("R14", "a container with 0.1.0's labels keeps its expiry, and cannot be extended", async (t) => {
    const { engine } = t.backend;
    const expiresAt = new Date(Date.now() + 600_000);
    const Labels = {
      "sandport.v1.runtime": t.driver.name.replace("local:", ""),
      "sandport.v1.label": randomBytes(8).toString("hex"),
      "sandport.v1.created-at": new Date().toISOString(),
      "sandport.v1.expires-at": expiresAt.toISOString(),
      // As a snapshot that 0.1.0 took of a later release's sandbox would pass it on.
      "sandport.v1.first-deadline": "2026-01-01T00:00:00.000Z 2026-01-01T00:15:00.000Z",
    };
    const body = { Image: "sandport-test/busybox", Cmd: ["true"], Labels };
    const id = (await engine.ask("POST", "/containers/create", { body }))
      .json(z.object({ Id: z.string() }))
      .Id.slice(0, 12);
    t.adopt(id);
    const signal = AbortSignal.timeout(60_000);
    await failure(async () => t.driver.extend?.(id, { ttlMs: 3_600_000, maxTtlMs: 7_200_000 }, signal), "UNSUPPORTED");
    expect(await t.driver.get(id, signal)).toMatchObject({ expiresAt });
  }),
];
