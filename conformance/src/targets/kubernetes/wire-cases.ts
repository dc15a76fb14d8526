// Faults on the sockets between the driver and the real API server.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import type { ProviderOptions } from "@sandport/core";
import type { Fault } from "@sandport/emulators";
import { controlsOf, FAULTS } from "@sandport/emulators/internal";
import { expect } from "vitest";
import { ROOT } from "../../runner/bundle.ts";
import type { AnyProvider } from "../../suite/backend.ts";
import { pin } from "../../suite/case.ts";
import { sh, until } from "../../suite/checks.ts";
import { gate, tally } from "../../suite/witnesses.ts";
import { expectUnheardCreatesSentOnce, unheard } from "../unheard-creates.ts";
import { type KubernetesBackend, type KubernetesTrial, ownProvider } from "./backend.ts";
import { CLUSTER_FOLDER } from "./cluster.ts";
import { type Fate, type Relay, startRelay } from "./relay.ts";

export async function relayed(
  t: KubernetesTrial,
  options: ProviderOptions = {},
  namespace = t.backend.namespace,
): Promise<{ relay: Relay; provider: AnyProvider; sent(operation: string): number }> {
  const relay = await startRelay();
  t.defer(() => relay.close());
  const kubeconfig = await namespace.kubeconfig({ cluster: { ...relay.options, "insecure-skip-tls-verify": true } });
  return {
    relay,
    provider: ownProvider(t, { kubeconfig, ...options }, namespace),
    sent: (operation) => relay.requests.filter((request) => request.operation === operation).length,
  };
}

const BREAKS: readonly Fate[] = ["drop", "half", "last"];

const wholeLife = (fault: Fault) =>
  pin<KubernetesBackend>("D2", `one pod lives its whole life with ${fault} on each of the API's calls`, async (t) => {
    const { relay, provider, sent } = await relayed(t);
    const hit = async <T>(operations: string[], call: () => Promise<T>): Promise<T> => {
      const before = operations.map(sent);
      for (const operation of operations) relay.inject(fault, { operation });
      const result = await call();
      await controlsOf(relay).settle();
      expect(operations.filter((operation, index) => sent(operation) === before[index])).toEqual([]);
      return result;
    };

    const steps = ["dry-run", "boot", "patch", "get-job", "get-pod", ...(unheard.includes(fault) ? [] : ["create"])];
    const box = await hit(steps, () => provider.create());
    expect(sent("create")).toBe(fault === 429 ? 2 : 1);
    expect(await hit(["list"], () => provider.list())).toMatchObject([{ id: box.id, state: "running" }]);
    const expiresAt = await hit(["patch"], () => box.extend(3_600_000));
    expect(await hit(["get-job", "get-pod"], () => box.info())).toMatchObject({ state: "running", expiresAt });
    expect(await sh(box, "echo alive")).toBe("alive\n");
    await hit(["delete-job", "delete-pod"], () => box.terminate());
    await t.backend.namespace.emptied(box.id);
    expect(await hit(["get-job", "get-pod"], () => provider.get(box.id))).toBeUndefined();
  });

export const wireCases = [
  ...FAULTS.filter((fault) => fault !== "hang").map(wholeLife),

  pin<KubernetesBackend>("L3", "a create that the API server may have heard is never sent again", (t) =>
    expectUnheardCreatesSentOnce((options) => relayed(t, options)),
  ),

  pin<KubernetesBackend>("D1", "a read or a delete that hangs is sent again", async (t) => {
    const { relay, provider, sent } = await relayed(t, { budgets: { requestMs: 2000 } });
    const { id } = await t.provider().create();
    for (const operation of ["list", "delete-job"]) relay.inject("hang", { operation });
    expect(await provider.list()).toEqual([]);
    await provider.terminate(id);
    expect([await t.exists(id), sent("list") > 1, sent("delete-job") > 1]).toEqual([false, true, true]);
  }),

  ...BREAKS.map((fate) =>
    pin<KubernetesBackend>("D3", `a command runs once wherever its exec's connection breaks (${fate})`, async (t) => {
      const { relay, provider } = await relayed(t);
      const direct = await t.box();
      const box = (await provider.get(direct.id)) ?? expect.fail("The sandbox was not found.");
      const { mark, count } = tally(direct);
      // A call is a request, the shell's word that it is there, the go-ahead and a reply.
      const chunks = 4;
      for (let doomed = 1; doomed <= chunks; doomed++) {
        let seen = 0;
        relay.fateOfChunk = () => (++seen === doomed ? fate : "pass");
        expect(await box.run(`${mark}; echo whole; exit 3`)).toMatchObject({ stdout: "whole\n", exitCode: 3 });
        expect(seen).toBeGreaterThanOrEqual(doomed);
      }
      expect(await count()).toBe(chunks);

      const before = relay.execs;
      for (let round = 0; round < 20; round++) await sh(box, "true");
      expect(relay.execs - before, "the execs that warm commands needed").toBeLessThanOrEqual(2);
    }),
  ),
];

export const restartCase = pin<KubernetesBackend>(
  "D3",
  "a command survives a restart of the API server, and runs once",
  { alone: true },
  async (t) => {
    const box = await t.box({ budgets: { retryMs: 180_000 } });
    const [{ mark, count }, held] = [tally(box), await gate(box)];
    const result = box.run(`echo before; ${mark}; ${held.wait}; echo after; exit 3`);
    await until("it has started", count);
    await promisify(execFile)(join(ROOT, ".ci/test-kubernetes.sh"), ["restart-api", CLUSTER_FOLDER]);
    await held.open();
    expect(await result).toMatchObject({ stdout: "before\nafter\n", exitCode: 3 });
    expect(await count()).toBe(1);
  },
);
