import { failover } from "@sandport/core";
import { expect } from "vitest";
import type { AnySandbox } from "../suite/backend.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh, until } from "../suite/checks.ts";
import { inPlace } from "../suite/in-place.ts";
import { living } from "./creation.ts";
import { plantTree, treeOf } from "./trees.ts";

/** B4: the plain agent can hold nobody off, and has no keys, `env` or folders. */
const WITH_GUEST = { except: ["B4"] } as const;
const ENV = { PLAIN: "word", EMPTY: "", ODD: "it's '\\'' $HOME `id`\nsp_set FORGED 1\n é" };

export const movingCases: readonly Case[] = [
  pin("E3", "onCreate runs once, between files and the workload, and others wait for it", WITH_GUEST, async (t) => {
    const key = { name: t.unique() };
    const calls: string[] = [];
    let mayEnd = false;
    const options = {
      files: { log: "files\n" },
      workload: { command: "echo workload >>log; echo up", waitFor: { log: "up" } },
      async onCreate(box: AnySandbox) {
        calls.push(box.id);
        await until("the other caller has looked", () => mayEnd, 200_000);
        await sh(box, "echo onCreate >>log");
      },
    };
    const making = inPlace(t, "a").getOrCreate(key, options);
    await until("onCreate is called", () => calls.length > 0, 200_000);
    await failure(inPlace(t, "b").get(key), "SANDBOX_UNREACHABLE", { retryable: true });
    const looks = t.wire.count("identify");
    const waiting = inPlace(t, "c").getOrCreate(key, options);
    const seen = waiting.then(({ sandbox }) => sh(sandbox, "cat log"));
    await until("it waits", () => t.wire.count("identify") >= looks + 2);
    mayEnd = true;
    expect(await seen).toBe("files\nonCreate\nworkload\n");
    const [made, adopted] = await Promise.all([making, waiting]);
    expect([made.created, adopted.created, calls]).toEqual([true, false, [adopted.sandbox.id]]);
  }),
  pin("E3", "an onCreate that throws leaves nothing, and all who wait get its error", WITH_GUEST, async (t) => {
    const [key, provider, thrown] = [{ name: t.unique() }, t.provider(), new RangeError("the caller's own")];
    const calls = [1, 2].map(() => provider.getOrCreate(key, { onCreate: () => Promise.reject(thrown) }));
    for (const caught of await Promise.all(calls.map((call) => call.catch((error) => error))))
      expect(caught).toBe(thrown);
    expect([t.created.length, await living(t)]).toEqual([1, []]);
  }),

  pin(
    "E4",
    "from copies the workdir and env, under the caller's own, and leaves its source usable",
    WITH_GUEST,
    async (t) => {
      const [planted, copied, provider] = [await t.hostFolder(), await t.hostFolder(), t.provider()];
      await plantTree(planted);
      const from = await provider.create({ env: { ...ENV, BOTH: "source" }, files: { both: "source", ".dot": "dot" } });
      await from.files.upload(planted, "tree");
      const copy = await provider.create({ from, env: { BOTH: "own" }, files: { both: "own" } });
      await copy.files.download("tree", copied);
      expect(await treeOf(copied)).toEqual(await treeOf(planted));
      const show = 'printf "%s|" "$PLAIN" "${EMPTY-unset}" "$ODD" "${FORGED-unset}" "$BOTH"; cat .dot both';
      expect(await sh(copy, show)).toBe(`word||${ENV.ODD}|unset|own|dotown`);
      expect(await sh(from, show)).toBe(`word||${ENV.ODD}|unset|source|dotsource`);

      await from.terminate();
      const { message } = await failure(provider.create({ from }), "SANDBOX_GONE", { effect: "none" });
      expect([message, t.wire.count("create")]).toEqual([expect.stringContaining("options.from"), 2]);
      await failure(provider.create({ from: from.ref as never }), "INVALID_INPUT");
    },
  ),

  pin("E6", "failover moves on from a provider that made nothing, and says so", async (t) => {
    const members = [t.provider({ scope: t.unique() }), t.provider({ scope: t.unique() })] as const;
    const provider = failover(members);
    await failure(provider.create({ ttlMs: -1 }), "INVALID_INPUT");
    t.wire.inject("create", "deny");
    const key = { name: t.unique() };
    const { sandbox } = await provider.getOrCreate(key);
    expect([await members[0].get(key), (await members[1].get(key))?.id]).toEqual([undefined, sandbox.id]);
    expect(await provider.getOrCreate(key)).toMatchObject({ created: false, sandbox: { id: sandbox.id } });
    const choices = t.events.filter(({ operation }) => operation === "failover").map(({ type }) => type);
    expect([choices, t.created]).toEqual([["recovery", "progress", "progress"], [sandbox.id]]);
    expect(await sh(provider.connect(sandbox.ref), "echo reached")).toBe("reached\n");
  }),

  pin("D7", "a job is found by its key, from another handle", async (t) => {
    const [box, idempotencyKey] = [await t.box(), `${t.unique()} é/../`];
    const job = t.provider().connect(box.ref).job({ idempotencyKey });
    await failure(job.poll(), "JOB_NOT_FOUND");
    const started = await box.start("echo keyed", { idempotencyKey });
    expect([job.id, (await job.wait()).stdout]).toEqual([started.id, "keyed\n"]);
    await failure(() => box.job({ idempotencyKey: "" }), "INVALID_INPUT");
  }),
];
