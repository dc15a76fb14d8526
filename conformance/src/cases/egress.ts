import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { expect } from "vitest";
import type { AnySandbox, EgressRule } from "../suite/backend.ts";
import { type Case, pin } from "../suite/case.ts";
import { sh } from "../suite/checks.ts";
import { requireProgram } from "../suite/programs.ts";
import type { Trial } from "../suite/trial.ts";
import { dial } from "./network.ts";

/** Where a default route leads, as /proc/net/route spells it. */
const DEFAULT_ROUTE = /^(?!lo\s)\S+\s+00000000\s+([0-9A-F]{8})\s/m;
const LISTENER = /^\s*\d+: \S+ \S+ 0A /m;

async function routerOf(box: AnySandbox): Promise<string | undefined> {
  const hex = DEFAULT_ROUTE.exec((await box.run("cat /proc/net/route")).stdout)?.[1];
  return hex && Buffer.from(hex, "hex").reverse().join(".");
}

/** What traffic could leave a new sandbox by. Nothing of the user's listens in it yet, so a listener is a proxy. */
async function waysOut(box: AnySandbox): Promise<string[]> {
  const found = {
    route: await routerOf(box),
    proxy: LISTENER.test((await box.run("cat /proc/net/tcp /proc/net/tcp6")).stdout),
    "proxy variable": /^https?_proxy=./im.test(await sh(box, "env")),
  };
  return Object.entries(found).flatMap(([way, present]) => (present ? way : []));
}

/** Which of the sandboxes can connect to a server of the case's own on one of this process's addresses. */
async function whoReaches(t: Trial, host: string, boxes: readonly AnySandbox[]): Promise<boolean[]> {
  for (const box of boxes) await requireProgram(box, "bash", "nc");
  const server = createServer((socket) => socket.on("error", () => {}).end()).listen(0, host);
  t.defer(() => server.close());
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  return Promise.all(boxes.map(async (box) => (await box.run(dial(port, host), { timeoutMs: 60_000 })).ok));
}

/** For a backend whose rules cannot be tried: what it was given, or at the least what the driver was. */
async function expectRule(t: Trial, box: AnySandbox, rule: EgressRule): Promise<void> {
  if (t.backend.egressOf) {
    expect(await t.backend.egressOf(box.id), "the backend's rule").toEqual(rule);
    t.notes.push("egress checked as the backend received it, and not with traffic");
    return;
  }
  const told = t.wire.recorded("create").map(({ input }) => (input as { egress?: unknown }).egress ?? "deny");
  expect(told).toContainEqual(rule);
  t.notes.push("egress checked only as the driver was told it");
}

/** Such a sandbox keeps its route, as a microVM does. */
function isFilteredFromOutside(t: Trial): boolean {
  return t.backend.unenforced?.includes("egress") || t.driver.traits.isolation === "microvm";
}

export const egressCases: readonly Case[] = [
  pin("L15", "egress is denied unless asked for, and open when it is", { needs: ["egress"] }, async (t) => {
    const provider = t.provider();
    const [closed, open] = await Promise.all([provider.create(), provider.create({ egress: "allow" })]);
    if (isFilteredFromOutside(t)) {
      await expectRule(t, closed, "deny");
      return expectRule(t, open, "allow");
    }
    expect(await waysOut(closed), "ways out when denied").toEqual([]);
    expect(await waysOut(open), "ways out when allowed").not.toEqual([]);

    // A bridge has this machine for its router, which gives the sandboxes something outside to call.
    const router = await routerOf(open);
    const isOurs = Object.values(networkInterfaces()).some((own) => own?.some(({ address }) => address === router));
    if (router && isOurs) expect(await whoReaches(t, router, [closed, open]), "who got out").toEqual([false, true]);
  }),
  pin("L15", "the host's loopback is out of reach", { needs: ["egress"] }, async (t) => {
    const provider = t.provider();
    const boxes = await Promise.all([provider.create(), provider.create({ egress: "allow" })]);
    expect(await whoReaches(t, "127.0.0.1", boxes)).toEqual([false, false]);
  }),
  pin(
    "N1",
    "a list of domains is the rule that the backend gets, and opens no route",
    { needs: ["egressDomains"] },
    async (t) => {
      const egress = { domains: ["listed.test", "*.suffix.test"] };
      const box = await t.provider().create({ egress });
      expect(await sh(box, "echo up")).toBe("up\n");
      await expectRule(t, box, egress);
      if (isFilteredFromOutside(t)) return;
      expect(await routerOf(box), "its default route").toBeUndefined();
    },
  ),
];
