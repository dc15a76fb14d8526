// What only a real microVM can show. They need the network of test-network.ts.
import { expect } from "vitest";
import type { AnySandbox } from "../../suite/backend.ts";
import { type Case, pin } from "../../suite/case.ts";
import { failure, until } from "../../suite/checks.ts";
import { ADDRESSES, WEB_PORT } from "./test-network.ts";

async function expectReach(box: AnySandbox, expected: Record<string, boolean>): Promise<void> {
  const reached: Record<string, boolean> = {};
  for (const host of Object.keys(expected)) {
    const { stdout } = await box.run(["wget", "-qO-", `http://${host}:${WEB_PORT}/`], { timeoutMs: 30_000 });
    reached[host] = stdout === "reached";
  }
  expect(reached).toEqual(expected);
}

export const microvmCases: readonly Case[] = [
  pin("L15", "allowed egress reaches public and private names, and none of the host's services", async (t) => {
    await expectReach(await t.provider().create({ egress: "allow" }), {
      "public.test": true,
      "private.test": true,
      "host.test": false,
      [ADDRESSES.host]: false,
      "host.microsandbox.internal": false,
    });
  }),
  pin("L15", "a list of domains lets out those names alone, and only to public addresses", async (t) => {
    const domains = ["named.test", "*.wild.test", "*.both.test", "both.test"];
    await expectReach(await t.provider().create({ egress: { domains } }), {
      [ADDRESSES.public]: false,
      "named.test": true,
      "a.named.test": false,
      "a.wild.test": true,
      "wild.test": false,
      "both.test": true,
      "private.wild.test": false,
      "other.test": false,
    });
  }),
  pin("L15", "a declared port opens no way out", async (t) => {
    await expectReach(await t.provider().create({ ports: [80] }), { "public.test": false, [ADDRESSES.public]: false });
  }),
  pin("L5", "a machine that powered itself off is unreachable, and can be terminated", async (t) => {
    const box = await t.provider().create();
    await box.start("sleep 1; poweroff -f");
    const provider = t.provider({ budgets: { requestMs: 10_000, retryMs: 1000 } });
    await until("it is silent", () => provider.get(box.id).then(() => false, Boolean));
    await failure(provider.get(box.id), "SANDBOX_UNREACHABLE");
    await box.terminate();
    expect(await t.exists(box.id)).toBe(false);
  }),
];
