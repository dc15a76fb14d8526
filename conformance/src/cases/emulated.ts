import type { Fault } from "@sandport/emulators";
import { expect } from "vitest";
import type { EmulatorControls } from "../suite/backend.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh, until } from "../suite/checks.ts";
import type { Trial } from "../suite/trial.ts";
import { tally } from "../suite/witnesses.ts";

const LOSSES = ["drop-request", "drop-reply", "cut-reply", "garble-reply"] as const;
const FAULTS: readonly Fault[] = [...LOSSES, "late-request", "duplicate-request", 429, 500, 503];

function emulatorOf(t: Trial): EmulatorControls {
  return t.backend.emulator ?? expect.fail("An emulated backend must give its emulator.");
}

/** Counts the emulator's requests from now on. */
function watch(t: Trial): (operation: string) => number {
  const { length } = emulatorOf(t).requests;
  return (operation) =>
    emulatorOf(t)
      .requests.slice(length)
      .filter((seen) => seen.operation === operation).length;
}

/** Injects as the core's request sets out, so that no stray request of an earlier case takes the fault. */
function injectAt(t: Trial, call: string, fault: Fault, operation: string): void {
  t.wire.inject(call, ({ send }) => {
    emulatorOf(t).inject(fault, { operation });
    return send();
  });
}

export const emulatorCases: readonly Case[] = [
  ...FAULTS.map((fault) =>
    pin("D3", `on the wire: a command runs once through ${fault}`, { alone: true }, async (t) => {
      const box = await t.box();
      const runs = tally(box);
      injectAt(t, "start", fault, "execute");
      const result = await box.run(`${runs.mark}; echo out; echo err >&2; exit 7`);
      expect(result).toMatchObject({ exitCode: 7, stdout: "out\n", stderr: "err\n" });
      expect(await runs.count()).toBe(1);
    }),
  ),
  pin("D3", "on the wire: a command runs once through a hang", { alone: true }, async (t) => {
    const box = await t.box();
    const runs = tally(box);
    t.wire.inject("start", ({ send }) => {
      emulatorOf(t).inject("hang", { operation: "execute" });
      return send(AbortSignal.timeout(500));
    });
    await sh(box, runs.mark);
    expect(await runs.count()).toBe(1);
  }),
  ...([500, "drop-request"] as const).map((fault) =>
    pin(
      "D2",
      `on the wire: no library below resends a command after ${fault}`,
      { alone: true, except: ["B"] },
      async (t) => {
        const box = await t.box();
        let failed = false;
        t.wire.inject("start", ({ send }) => {
          emulatorOf(t).inject(fault, { operation: "execute" });
          const sending = send();
          sending.catch(() => (failed = true));
          return sending;
        });
        await sh(box, "true");
        expect(failed, "the core saw the failure").toBe(true);
      },
    ),
  ),
  ...[...LOSSES, 429 as const, 503 as const].map((fault) =>
    pin("D1", `on the wire: lookups are sent again after ${fault}`, { alone: true, except: ["A"] }, async (t) => {
      const [{ id }, provider, seen] = [await t.box(), t.provider(), watch(t)];
      emulatorOf(t).inject(fault, { operation: "get" });
      expect(await provider.get(id)).toMatchObject({ id });
      emulatorOf(t).inject(fault, { operation: "list" });
      expect((await provider.list()).map((info) => info.id)).toContain(id);
      expect(Math.min(seen("get"), seen("list"))).toBeGreaterThan(1);
    }),
  ),
  ...(["drop-reply", "garble-reply", "late-request"] as const).map((fault) =>
    pin("L3", `on the wire: a create is sent once through ${fault}`, { alone: true, except: ["A"] }, async (t) => {
      const before = emulatorOf(t).sandboxIds();
      injectAt(t, "create", fault, "create");
      const box = await t.provider().create();
      t.adopt(box.id);
      const added = emulatorOf(t)
        .sandboxIds()
        .filter((id) => !before.includes(id));
      expect([added, t.wire.count("create")]).toEqual([[box.id], 1]);
    }),
  ),
  pin("L3", "a create that a proxy repeats, with one good reply, leaves one sandbox", { except: ["A"] }, async (t) => {
    t.wire.inject("create", async (call) => {
      await call.send();
      return call.send();
    });
    const { id } = await t.provider().create();
    expect(t.created.filter((made) => made !== id && emulatorOf(t).sandboxIds().includes(made))).toEqual([]);
  }),
  pin("L9", "on the wire: a delete is repeated through every loss", { alone: true }, async (t) => {
    const box = await t.provider().create();
    for (const fault of [503, ...LOSSES] as const) emulatorOf(t).inject(fault, { operation: "delete" });
    await box.terminate();
    expect(await t.exists(box.id)).toBe(false);
  }),
  pin(
    "L11",
    "on the wire: a replaced machine is gone, and terminate still removes it",
    { except: ["B5"] },
    async (t) => {
      const provider = t.provider();
      const box = await provider.create();
      await emulatorOf(t).replace(box.id);
      await failure(box.run("true"), "SANDBOX_GONE", { effect: "none" });
      await failure(t.provider().connect(box.ref).files.write("a", "b"), "SANDBOX_GONE");
      await box.terminate();
      await until("it is removed", async () => !(await t.exists(box.id)));
    },
  ),
];
