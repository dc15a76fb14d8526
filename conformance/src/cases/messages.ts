import { expect } from "vitest";
import { ALWAYS } from "../faults/wire.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh } from "../suite/checks.ts";
import { inPlace } from "../suite/in-place.ts";
import { shortLived } from "./creation.ts";
import { IMPATIENT } from "./delivery.ts";

export const messageCases: readonly Case[] = [
  pin("R13", "a lifetime that ends under a command is named, with the time", { except: ["A1", "B"] }, async (t) => {
    const { box } = await shortLived(t, 8001);
    const ending = `lifetime ended at ${box.expiresAt.toISOString()}`;
    let started = false;
    const watch = async (): Promise<void> => {
      for await (const _ of box.stream("echo up; sleep 600")) started = true;
    };
    // On a loaded machine the life may be over before they start.
    const codes = ["OUTCOME_UNKNOWN", "SANDBOX_GONE"] as const;
    const [ran, watched] = await Promise.all([
      failure(box.run("sleep 600", { idempotencyKey: "key" }), codes, { retryable: false }),
      failure(watch, codes),
    ]);
    const later = [await failure(box.files.read("a"), "SANDBOX_GONE"), await failure(box.info(), "SANDBOX_GONE")];
    for (const { message } of [ran, watched, ...later]) expect(message).toContain(ending);
    if (started) expect(watched.message).toMatch(/^Job \w+ started/);
    if (ran.code === "OUTCOME_UNKNOWN") expect(ran.message).not.toMatch(/Create another|Repeat/);
  }),
  pin("R13", "an unknown outcome advises only what cannot run the command twice", { except: ["B"] }, async (t) => {
    const box = await t.box(IMPATIENT);
    t.wire.inject("start", "drop-reply", ALWAYS);
    t.wire.inject("resolve", "drop-request", ALWAYS);
    const plain = await failure(box.run("true"), "OUTCOME_UNKNOWN");
    const keyed = await failure(box.run("true", { idempotencyKey: t.unique() }), "OUTCOME_UNKNOWN");
    expect(plain.message).toContain(`sandbox.job("${plain.jobId}")`);
    expect(plain.message).not.toMatch(/again|repeat/i);
    expect(keyed.message).toContain("on this sandbox with the same idempotencyKey");
  }),
  pin("R13", "a provider that looks elsewhere gives PROVIDER_MISMATCH from every call", async (t) => {
    const made = await inPlace(t, "the first place").create();
    const provider = inPlace(t, "the second place");
    const requests = t.wire.calls.length;
    const box = provider.connect(made.ref);
    const { ports, pause, snapshots } = provider.capabilities;
    const calls = [
      () => box.run("true"),
      () => box.job("workload").poll(),
      () => box.files.read("a"),
      () => box.files.write("a", "b"),
      () => box.info(),
      () => box.terminate(),
      () => provider.getOrCreate({ ref: made.ref }),
      ...(ports ? [() => box.port(80)] : []),
      ...(pause ? [() => box.pause(), () => box.resume()] : []),
      ...(snapshots ? [() => box.snapshot()] : []),
    ];
    for (const call of calls) {
      const { message } = await failure(call, "PROVIDER_MISMATCH", { effect: "none" });
      expect(message).toMatch(/the first place.*the second place/);
    }
    expect([t.wire.calls.length, box.ref, await sh(made, "echo alive")]).toEqual([requests, made.ref, "alive\n"]);
  }),
  pin(
    "R13",
    "a snapshot from elsewhere is neither restored nor called deleted",
    { needs: ["snapshots"] },
    async (t) => {
      const here = inPlace(t, "the first place");
      const snapshot = await (await here.create()).snapshot();
      t.defer(() => here.deleteSnapshot(snapshot));
      const provider = inPlace(t, "the second place");
      await failure(provider.create({ snapshot }), "PROVIDER_MISMATCH");
      await failure(provider.deleteSnapshot(snapshot), "PROVIDER_MISMATCH");
    },
  ),
  pin("R13", "a ref holds the driver's place, and one of version 1, which has none, still opens", async (t) => {
    const [{ id, generation, expiresAt, workdir, ref }, provider] = [await t.box(), t.provider()];
    const fields = [provider.name, id, generation, expiresAt.getTime(), workdir];
    const spelt = (version: number, items: unknown[]): string =>
      `sbx${version}_${Buffer.from(JSON.stringify(items)).toString("base64url")}`;
    const place = await t.driver.place?.(AbortSignal.timeout(60_000));
    expect(ref).toBe(place === undefined ? spelt(1, fields) : spelt(2, [...fields, place]));
    expect(await sh(provider.connect(spelt(1, fields)), "echo up")).toBe("up\n");
  }),
];
