import { setTimeout as delay } from "node:timers/promises";
import type { ProviderOptions } from "@sandport/core";
import { expect } from "vitest";
import { ALWAYS } from "../faults/wire.ts";
import { type Case, pin } from "../suite/case.ts";
import { collect } from "../suite/checks.ts";
import { heardWithin } from "../suite/patience.ts";
import { gate, sleeper } from "../suite/witnesses.ts";

const ABANDON_MS = 6000;
const abandonedAfter = (abandonMs: number): ProviderOptions => ({
  budgets: { requestMs: abandonMs * 0.75, retryMs: 1000, abandonMs },
});

export const abandonmentCases: readonly Case[] = [
  pin("K7", "a command whose caller was killed is ended as abandoned", async (t) => {
    const box = await t.box();
    const child = sleeper(box);
    const before = new Set((await box.jobs()).map(({ id }) => id));
    const input = { ref: box.ref, script: `echo up; ${child.command}` };
    const caller = t.child(
      input,
      async (provider, { ref, script }, report) => {
        for await (const item of provider.connect(ref).stream(script)) report(item.type);
      },
      abandonedAfter(ABANDON_MS),
    );
    await caller.next();
    const job = (await box.jobs()).find(({ id }) => !before.has(id));
    await caller.kill();
    await delay(ABANDON_MS);
    await child.reaches(0);
    expect(await box.job(job?.id as string).wait()).toMatchObject({ status: "abandoned", exitCode: null });
  }),
  pin("K7", "a slow consumer, a recovery, a started job and a keyed run are not abandoned", (t) =>
    heardWithin(ABANDON_MS, async (abandonMs) => {
      const box = await t.box(abandonedAfter(abandonMs));
      const hold = await gate(box);
      const script = (wait: string): string => `echo up; ${wait}; echo done`;
      const outlasting = script(`sleep ${abandonMs / 1000 + 2}`);
      const [started, idempotencyKey] = [await box.start("sleep 600"), t.unique()];
      for await (const _ of box.stream(outlasting, { idempotencyKey })) break;
      t.wire.inject("start", "drop-reply");
      const slow = box.stream(script(hold.wait))[Symbol.asyncIterator]();
      await slow.next();
      await delay(abandonMs + 2500);
      expect(await box.run(outlasting, { idempotencyKey })).toMatchObject({ status: "exited" });
      expect(await started.cancel()).toMatchObject({ status: "cancelled" });
      await box.run(`echo >${hold.pipe}`, { timeoutMs: 20_000 });
      expect((await collect({ [Symbol.asyncIterator]: () => slow })).end).toMatchObject({ status: "exited", ok: true });
    }),
  ),
  pin("K7", "time spent paused does not count", { needs: ["pause"], except: ["G1"] }, (t) =>
    heardWithin(ABANDON_MS, async (abandonMs) => {
      t.wire.mend();
      const box = await t.provider(abandonedAfter(abandonMs)).create();
      const hold = await gate(box);
      const output = box.stream(`echo up; ${hold.wait}`)[Symbol.asyncIterator]();
      await output.next();
      await box.pause();
      await delay(abandonMs + 1000);
      t.wire.inject("keep-alive", "delay-request", ALWAYS);
      await box.resume();
      await box.run(`sleep 1; echo >${hold.pipe}`, { timeoutMs: 20_000 });
      expect((await output.next()).value).toMatchObject({ status: "exited" });
    }),
  ),
];
