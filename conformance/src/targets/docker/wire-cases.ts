// Faults on the socket between the driver and a real engine.
import { randomUUID } from "node:crypto";
import type { ProviderOptions } from "@sandport/core";
import { controlsOf, FAULTS } from "@sandport/emulators/internal";
import { expect } from "vitest";
import type { AnyProvider } from "../../suite/backend.ts";
import { pin } from "../../suite/case.ts";
import { failure, sh, until } from "../../suite/checks.ts";
import type { Trial } from "../../suite/trial.ts";
import { gate, tally } from "../../suite/witnesses.ts";
import { expectUnheardCreatesSentOnce, unheard } from "../unheard-creates.ts";
import { type DockerBackend, scopedProvider } from "./backend.ts";
import { type EngineRelay, startEngineRelay } from "./engine-relay.ts";

async function relayed(
  t: Trial<DockerBackend>,
  options: ProviderOptions = {},
): Promise<{ relay: EngineRelay; provider: AnyProvider; sent(operation: string): number }> {
  const relay = await startEngineRelay(t.backend.engine.host);
  t.defer(() => relay.close());
  return {
    relay,
    provider: scopedProvider(t, { ...relay.options, ...options }),
    sent: (operation) => relay.requests.filter((request) => request.operation === operation).length,
  };
}

/** The engine is asked for less than the driver wrote, as if it had dropped that part without a word. */
function droppedCase(what: string, change: object, options: object, complaint: string) {
  return pin<DockerBackend>("L15", `a container that did not get its ${what} is refused and removed`, async (t) => {
    const relay = await startEngineRelay(t.backend.engine.host, (text) => {
      const body = JSON.parse(text || "{}");
      return body.HostConfig ? JSON.stringify({ ...body, HostConfig: { ...body.HostConfig, ...change } }) : text;
    });
    t.defer(() => relay.close());
    const provider = scopedProvider(t, relay.options);
    expect((await failure(provider.create(options), "UNSUPPORTED", { effect: "none" })).message).toContain(complaint);
    expect(await provider.list()).toEqual([]);
  });
}

export const droppedRuntimeCase = droppedCase("runtime", { Runtime: "runc" }, {}, "without gVisor");

export const wireCases = [
  droppedCase("memory limit", { Memory: 0, MemorySwap: 0 }, { memoryMb: 64 }, "cannot enforce memoryMb"),
  droppedCase("processor limit", { NanoCpus: 0 }, { cpus: 1 }, "cannot enforce cpus"),
  droppedCase("lack of a network", { NetworkMode: "bridge" }, {}, "though egress is denied"),

  ...FAULTS.filter((fault) => fault !== "hang").map((fault) =>
    pin<DockerBackend>(
      "D2",
      `one container lives its whole life with ${fault} on each of the engine's calls`,
      async (t) => {
        const { relay, provider, sent } = await relayed(t);
        const { engine } = t.backend;
        const hit = async <T>(operations: string[], call: () => Promise<T>): Promise<T> => {
          const before = operations.map(sent);
          for (const operation of operations) relay.inject(fault, { operation });
          const result = await call();
          await controlsOf(relay).settle();
          for (const [index, operation] of operations.entries())
            expect(sent(operation)).toBeGreaterThan(before[index] ?? 0);
          return result;
        };

        const steps = ["start", "exec", ...(unheard.includes(fault) ? [] : ["create"])];
        const box = await hit(steps, () => provider.create());
        expect(sent("create")).toBe(fault === 429 ? 2 : 1);
        expect(await hit(["list"], () => provider.list())).toMatchObject([{ id: box.id, state: "running" }]);
        await hit(["pause"], () => box.pause());
        expect(await hit(["get"], () => box.info())).toMatchObject({ state: "paused" });
        await hit(["resume"], () => box.resume());
        expect(await sh(box, "echo alive")).toBe("alive\n");
        await hit(["delete"], () => box.terminate());
        expect(await engine.has(box.id)).toBe(false);
      },
    ),
  ),

  pin<DockerBackend>("L3", "a create that the engine may have heard is never sent again", (t) =>
    expectUnheardCreatesSentOnce((options) => relayed(t, options)),
  ),

  pin<DockerBackend>("D1", "a read or a delete that hangs is sent again", async (t) => {
    const { relay, provider } = await relayed(t);
    const { id } = await provider.create();
    const hasty = scopedProvider(t, { ...relay.options, scope: randomUUID(), budgets: { requestMs: 1500 } });
    relay.inject("hang", { operation: "list" });
    expect(await hasty.list()).toEqual([]);
    relay.inject("hang", { operation: "delete" });
    await hasty.terminate(id);
    expect(await t.backend.engine.has(id)).toBe(false);
  }),

  pin<DockerBackend>("D3", "a command runs once when its attached connection drops, and needs no exec", async (t) => {
    const { relay, provider, sent } = await relayed(t);
    const box = await provider.create();
    const [{ mark, count }, held] = [tally(box), await gate(box)];
    const result = box.run(`${mark}; ${held.wait}; echo whole; exit 3`);
    await until("it has started", count);
    relay.dropAttached();
    await held.open();
    expect(await result).toMatchObject({ stdout: "whole\n", exitCode: 3 });
    expect(await count()).toBe(1);

    const before = sent("exec");
    for (let round = 0; round < 20; round++) await sh(box, "true");
    expect(sent("exec") - before).toBeLessThanOrEqual(2);
  }),

  pin<DockerBackend>("P3", "a snapshot whose reply is lost is found, not made again", async (t) => {
    const { relay, provider, sent } = await relayed(t);
    const box = await provider.create({ files: { note: "kept" } });
    relay.inject("drop-reply", { operation: "snapshot" });
    const snapshot = await box.snapshot();
    t.defer(() => provider.deleteSnapshot(snapshot));
    await using restored = await provider.create({ snapshot });
    expect(await restored.files.readText("note")).toBe("kept");
    expect(sent("snapshot")).toBe(1);
  }),

  ...([500, "drop-reply"] as const).map((fault) =>
    pin<DockerBackend>("P3", `a snapshot is taken once, with ${fault} on each of the reads before it`, async (t) => {
      const { relay, provider, sent } = await relayed(t);
      const box = await provider.create();
      for (const operation of ["get", "image"]) relay.inject(fault, { operation });
      const snapshot = await box.snapshot();
      t.defer(() => provider.deleteSnapshot(snapshot));
      expect(await provider.listSnapshots()).toMatchObject([{ snapshot }]);
      expect(sent("snapshot")).toBe(1);
    }),
  ),

  pin<DockerBackend>("P4", "a deleted snapshot's image goes, though the first tries to remove it fail", async (t) => {
    const { relay, provider } = await relayed(t);
    const { engine } = t.backend;
    const snapshot = await (await provider.create()).snapshot();
    const restored = await provider.create({ snapshot });
    const image = await engine.imageOf(restored.id);
    await provider.deleteSnapshot(snapshot);
    expect(await engine.hasImage(image)).toBe(true);
    for (const operation of ["image", "deleteImage"]) relay.inject(500, { operation });
    await restored.terminate();
    expect(await engine.hasImage(image)).toBe(false);
  }),
];
