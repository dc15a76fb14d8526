import { randomBytes } from "node:crypto";
import { expect } from "vitest";
import { IMPATIENT } from "../../cases/delivery.ts";
import { type Case, pin } from "../../suite/case.ts";
import { expectBytes, failure, sh, until } from "../../suite/checks.ts";
import { expectPagesRetried } from "../flaky-pages.ts";
import type { AwsBackend } from "./backend.ts";

const alone = { alone: true };

export const bareImageCase = pin<AwsBackend>("C1", "the image has Python, and no setsid, tar or gzip", async (t) => {
  const script = "for name in setsid tar gzip python3; do if command -v $name >/dev/null; then echo $name; fi; done";
  expect(await sh(await t.box(), script)).toBe("python3\n");
});

export const codeInterpreterCases: readonly Case<AwsBackend>[] = [
  pin("D1", "one provider stays under AWS's default of 30 calls a second", alone, async (t) => {
    const { account } = t.backend.service;
    const [quota, throttled] = [account.quotas.interpreterCallsPerSecond, account.throttled];
    t.defer(() => Object.assign(account.quotas, { interpreterCallsPerSecond: quota }));
    account.quotas.interpreterCallsPerSecond = 30;
    const provider = t.backend.provider({ callsPerSecond: undefined });
    t.defer(() => provider.close());
    const found = await Promise.all(Array.from({ length: 70 }, (_, index) => provider.get(`01NEVERISSUED${index}`)));
    expect([new Set(found), account.throttled]).toEqual([new Set([undefined]), throttled]);
  }),

  pin("C4", "waits that were given up on do not use up the session's ten calls", async (t) => {
    const job = await (await t.provider().create()).start("sleep 600");
    for (let waits = 0; waits < 12; waits++) {
      const [giveUp, before] = [new AbortController(), t.wire.calls.length];
      const waiting = failure(job.wait({ signal: giveUp.signal }), "ABORTED");
      await until("it has been sent", () => t.wire.calls.length > before);
      giveUp.abort();
      await waiting;
    }
    // Each of these stays in the guest for its whole wait, while a watch is ended by the next one.
    expect(t.wire.count("poll")).toBeLessThanOrEqual(4);
    expect(await job.cancel()).toMatchObject({ status: "cancelled" });
  }),

  pin("L4", "ttlMs reaches AWS in whole seconds, rounded up", async (t) => {
    const { id } = await t.provider().create({ ttlMs: 90_001 });
    const record = await t.driver.get(id, AbortSignal.timeout(60_000));
    expect(Number(record?.expiresAt) - Number(record?.createdAt)).toBe(91_000);
  }),

  pin("L8", "sessions beyond AWS's page of ten are listed, and a page that fails is retried", alone, async (t) => {
    const scope = t.unique();
    const provider = t.provider({ scope });
    const ids = (await Promise.all(Array.from({ length: 11 }, () => provider.create()))).map((box) => box.id);
    const listed = async (): Promise<string[]> => (await provider.list()).map((info) => info.id).sort();
    await expect.poll(listed, { timeout: 60_000 }).toEqual(ids.sort());
    await expectPagesRetried(t.backend.emulator, ids, t.provider({ scope, ...IMPATIENT }));
  }),

  pin("F1", "bulk bytes go through the file tools, and leave nothing behind", async (t) => {
    const box = await t.box();
    const [path, bytes] = [t.unique(), randomBytes(5_000_000)];
    const before = await sh(box, "ls -A ..");
    await box.files.write(path, bytes);
    expectBytes(await box.files.read(path), bytes);
    expect(t.wire.calls.length).toBeLessThan(12);
    expect(await sh(box, `rm ${path}; ls -A ..`)).toBe(before);
  }),
];
