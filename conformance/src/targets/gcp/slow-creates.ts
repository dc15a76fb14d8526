import { expect } from "vitest";
import { pin } from "../../suite/case.ts";
import { failure, sh, until } from "../../suite/checks.ts";
import type { Trial } from "../../suite/trial.ts";
import { type GcpBackend, type OwnCloud, ownCloud } from "./backend.ts";

/** A cloud whose creates do not end until `finish` is called. */
async function coldCloud(t: Trial<GcpBackend>, requestMs?: number): Promise<OwnCloud & { finish(): void }> {
  let finish = (): void => {};
  const createWaitsFor = new Promise<void>((resolve) => {
    finish = resolve;
  });
  return { ...(await ownCloud(t, { createWaitsFor }, { budgets: { requestMs } })), finish };
}

export const slowCreateCases = [
  pin<GcpBackend>("L2", "a cold create outlasts requestMs, and gives its sandbox or its reason", async (t) => {
    const [good, bad] = await Promise.all([coldCloud(t, 4000), coldCloud(t, 4000)]);
    bad.cloud.switches.createFailsWith = 7;
    const creating = good.provider.create();
    const failing = failure(bad.provider.create(), "ACCESS_DENIED", { effect: "none" });
    await until("both creates are past requestMs", () => good.count("list") > 0 && bad.count("list") > 0);
    good.finish();
    bad.finish();
    expect((await failing).message).toContain("could not make the sandbox");
    expect(await sh(await creating, "echo up")).toBe("up\n");
    expect([good.count("create"), bad.count("create"), bad.emulator.sandboxIds()]).toEqual([1, 1, []]);
  }),

  pin<GcpBackend>("L2", "a cold create that was aborted is deleted once it is made", async (t) => {
    const { provider, emulator, count, finish } = await coldCloud(t);
    const aborter = new AbortController();
    const creating = failure(provider.create({ signal: aborter.signal }), "ABORTED", { effect: "unknown" });
    await until("the create was accepted", () => emulator.sandboxIds().length === 1);
    aborter.abort();
    await creating;
    finish();
    await until("the sandbox was deleted", () => count("delete") === 1 && emulator.sandboxIds().length === 0);
  }),
];
