import { SandboxError } from "@sandport/core";
import { controlsOf, seededFaults } from "@sandport/emulators/internal";
import { expect } from "vitest";
import { audit, type Creation, passes } from "../../chaos/audit.ts";
import { WITNESS } from "../../chaos/cloud.ts";
import { draw } from "../../chaos/draw.ts";
import { type Outcome, orderFor, place } from "../../chaos/orders.ts";
import type { AnyProvider } from "../../suite/backend.ts";
import { pin } from "../../suite/case.ts";
import { sh } from "../../suite/checks.ts";
import { type KubernetesBackend, ownProvider } from "./backend.ts";
import { NODE_IMAGE, TestNamespace } from "./cluster.ts";
import { relayed } from "./wire-cases.ts";

const SEED = 1;
const LANES = 4;
const COMMANDS = 100;
const CREATES = 6;
const PROCESSES = 5;
const SANDBOXES_EACH = 10;

/** Its label stands in for the token, by which the audit traces what is left to its create. */
async function createAndTerminate(provider: AnyProvider, token: string): Promise<Creation> {
  const answer = await provider.create({ labels: { token } }).catch((error: unknown) => {
    if (SandboxError.is(error)) return error;
    throw error;
  });
  if (SandboxError.is(answer)) return { token, aborted: false, id: undefined, error: answer };
  await answer.terminate();
  return { token, aborted: false, id: answer.id, error: undefined };
}

export const stressCases = [
  pin<KubernetesBackend>("D3", "chaos: a fifth of the requests meet a fault, and execs break at random", async (t) => {
    const calm = await t.provider().create({ image: NODE_IMAGE, files: { [WITNESS]: "" } });
    // A request that hangs costs its whole budget.
    const { relay, provider } = await relayed(t, { budgets: { requestMs: 12_000, retryMs: 120_000 } });
    const box = (await provider.get(calm.id)) ?? expect.fail("The sandbox was not found.");
    const wire = { faults: 0, chunks: 0, breaks: 0 };
    const pick = seededFaults({ seed: SEED, rate: 0.2 });
    controlsOf(relay).pickFaults((request) => {
      const fault = pick(request);
      if (fault) wire.faults++;
      return fault;
    });
    relay.fateOfChunk = () => {
      const fate = (["drop", "half", "last"] as const)[Math.floor(draw(SEED, `chunk ${wire.chunks++}`) * 100)];
      if (fate) wire.breaks++;
      return fate ?? "pass";
    };

    const outcomes: Outcome[] = [];
    const lane = async (_: unknown, first: number): Promise<void> => {
      for (let index = first; index < COMMANDS; index += LANES) {
        const order = orderFor(SEED, index);
        outcomes.push({ order, upset: "none", told: await place(box, order) });
      }
    };
    const [creations] = await Promise.all([
      Promise.all(Array.from({ length: CREATES }, () => createAndTerminate(provider, t.unique()))),
      Promise.all(Array.from({ length: LANES }, lane)),
    ]);
    controlsOf(relay).pickFaults(undefined);
    await controlsOf(relay).settle();

    const executions = new Map<string, number>();
    for (const name of (await sh(calm, `cat ${WITNESS}`)).split("\n"))
      executions.set(name, (executions.get(name) ?? 0) + 1);
    const left = (await provider.list()).map(({ id, labels }) => ({ id, label: labels?.token }));
    const report = audit(outcomes, creations, { executions, left });
    const details = JSON.stringify({ wire, ...report }, null, 2);
    expect(passes(report), details).toBe(true);
    expect(Math.min(wire.faults, wire.breaks, report.creates.faults.succeeded), details).toBeGreaterThan(0);
    expect(report.commands.faults, details).toMatchObject({ succeeded: COMMANDS });
    t.notes.push(
      `${COMMANDS} commands and ${CREATES} creates met ${wire.faults} faults and ${wire.breaks} broken execs`,
    );
  }),

  pin<KubernetesBackend>("L9", "50 sandboxes from 5 processes leave no object behind", { alone: true }, async (t) => {
    const namespace = await TestNamespace.make("crowd");
    // Or each process would try the namespace's network in a pod of its own.
    await (await ownProvider(t, {}, namespace).create()).terminate();
    const children = Array.from({ length: PROCESSES }, (_, child) =>
      t.child<{ child: number; count: number }, string[]>(
        { child, count: SANDBOXES_EACH },
        async (provider, { child, count }, report) => {
          const make = async (_: unknown, index: number) =>
            index % 2 ? provider.create() : (await provider.getOrCreate({ name: `${child}-${index}` })).sandbox;
          const boxes = await Promise.all(Array.from({ length: count }, make));
          const hosts = await Promise.all(boxes.map(async (box) => (await box.run("hostname")).stdout));
          await Promise.all(boxes.map((box) => box.terminate()));
          report(hosts);
        },
        { ...namespace.options, budgets: { readyMs: 180_000, terminateMs: 180_000 } },
      ),
    );
    const hosts = await Promise.all(children.map((child) => child.next()));
    expect(new Set(hosts.flat()).size).toBe(PROCESSES * SANDBOXES_EACH);
    await namespace.emptied();
    expect(await namespace.list("networkpolicies")).toHaveLength(1);
  }),
];
