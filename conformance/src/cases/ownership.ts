import { createHash } from "node:crypto";
import { diagnostics } from "@sandport/core";
import { expect } from "vitest";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh, until } from "../suite/checks.ts";
import type { Child } from "../suite/child.ts";
import type { Trial } from "../suite/trial.ts";

const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex");
const reuseName = (identity: object): string => `reuse-${sha256(JSON.stringify(identity)).slice(0, 12)}`;

/** Another process, busy in one sandbox that ends with it, and with another that does not. */
async function startOwner(t: Trial): Promise<{ owner: Child<string[]>; owned: string; free: string }> {
  const owner = t.child<null, string[]>(null, async (provider, _, report) => {
    const [owned, free] = await Promise.all([provider.create({ endWithProcess: true }), provider.create()]);
    report([owned.id, free.id]);
    await owned.run("sleep 600");
  });
  const [owned = "", free = ""] = await owner.next();
  for (const id of [owned, free]) t.adopt(id);
  return { owner, owned, free };
}

export const ownershipCases: readonly Case[] = [
  pin(
    "O1",
    "a sandbox ends with its owner, even on SIGKILL, only if asked to",
    { needs: ["endWithProcess"] },
    async (t) => {
      const { owner, owned, free } = await startOwner(t);
      await owner.kill();
      await until("the owned sandbox has ended", async () => !(await t.exists(owned)));
      expect(await t.exists(free)).toBe(true);
    },
  ),
  pin("O2", "a new process leaves a live owner's sandboxes alone", { needs: ["endWithProcess"] }, async (t) => {
    const box = await t.provider().create({ endWithProcess: true });
    const other = t.child<null, string>(null, async (provider, _, report) => {
      report((await provider.create({ endWithProcess: true })).id);
    });
    const theirs = await other.next();
    t.adopt(theirs);
    expect(await other.exited).toBe(0);
    await until("its sandbox has ended", async () => !(await t.exists(theirs)));
    expect(await sh(box, "echo alive")).toBe("alive\n");
  }),

  pin("O3", "without SANDPORT_REUSE, reuse makes an ordinary sandbox", { alone: true }, async (t) => {
    t.setEnv("SANDPORT_REUSE", "0");
    const provider = t.provider();
    const [a, b] = await Promise.all([provider.create({ reuse: true }), provider.create({ reuse: true })]);
    await a[Symbol.asyncDispose]();
    expect([a.id === b.id, await t.exists(a.id)]).toEqual([false, false]);
  }),
  pin("O4", "a reused sandbox is named for the hash of its options", { alone: true }, async (t) => {
    const pinned = { image: "redis:7-alpine", env: { A: "1", B: "2" }, command: [], exposedPorts: [6379] };
    expect(reuseName({ ...pinned, memoryLimitMb: null, copies: [] })).toBe("reuse-799aad5a3338");
    t.setEnv("SANDPORT_REUSE", "true");
    const provider = t.provider();
    const { id } = await provider.create({ reuse: true, env: { B: "2", A: "1" }, files: { b: "2", a: "1" } });
    const copies = Object.entries({ a: sha256("1"), b: sha256("2") });
    const name = reuseName({
      ...pinned,
      image: t.driver.defaultImage ?? null,
      command: null,
      exposedPorts: [],
      memoryLimitMb: null,
      copies,
    });
    expect(await provider.get({ name })).toMatchObject({ id });
  }),
  pin("O5", "an equal request adopts it and waits again, and disposal leaves it", { alone: true }, async (t) => {
    t.setEnv("SANDPORT_REUSE", "1");
    const workload = { command: "sleep 600", waitFor: { command: "echo >>checks" } };
    const options = { reuse: true, env: { A: t.unique() }, workload };
    const first = await t.provider().create(options);
    await first[Symbol.asyncDispose]();
    const second = await t.provider().create(options);
    expect([second.id, await sh(second, "cat checks")]).toEqual([first.id, "\n\n"]);
    await second.terminate();
    await failure(first.run("true"), "SANDBOX_GONE");
  }),

  pin(
    "O6",
    "diagnostics shows a held sandbox and its last 50 lines, until terminate",
    { alone: true, except: ["B4"] },
    async (t) => {
      const workload = { command: "for n in $(seq 1 60); do echo line-$n.; done", waitFor: { log: "line-60." } };
      const box = await t.provider().create({ workload });
      const report = await diagnostics();
      for (const text of [box.id, "running", "line-11.", "line-60."]) expect(report).toContain(text);
      expect(report).not.toContain("line-10.");
      await box.terminate();
      expect(await diagnostics()).not.toContain(box.id);
    },
  ),
];
