import { gcpSandbox } from "@sandport/emulators/internal";
import { expect } from "vitest";
import { pin } from "../../suite/case.ts";
import { failure } from "../../suite/checks.ts";
import { type GcpBackend, ownCloud } from "./backend.ts";

export const refusalCases = [
  pin<GcpBackend>("L9", "a delete whose operation fails is no success, and says why", async (t) => {
    const { provider, cloud, emulator } = await ownCloud(t);
    const box = await provider.create();
    const snapshot = await box.snapshot();
    cloud.switches.deleteFailsWith = 13;
    for (const remove of [() => provider.deleteSnapshot(snapshot), () => box.terminate()]) {
      expect((await failure(remove(), "PROVIDER_UNAVAILABLE")).message).toContain("could not be deleted");
    }
    expect(await provider.get(box.id)).toBeDefined();
    cloud.switches.deleteFailsWith = undefined;
    await Promise.all([provider.deleteSnapshot(snapshot), box.terminate()]);
    expect([cloud.snapshots.size, emulator.sandboxIds()]).toEqual([0, []]);
  }),

  pin<GcpBackend>("L10", "a failed precondition is not taken for a sandbox or a snapshot that is gone", async (t) => {
    const { provider, cloud } = await ownCloud(t, {}, { budgets: { retryMs: 100 } });
    const box = await provider.create();
    const snapshot = await box.snapshot();
    cloud.switches.preconditionFails = ["get", "execute"];
    expect(await provider.get(box.id).catch(() => "not known to be gone")).toBeDefined();
    await failure(box.run("true"), "SANDBOX_UNREACHABLE", { effect: "none" });

    cloud.switches.preconditionFails = ["get", "snapshot", "delete", "delete-snapshot"];
    await failure(box.snapshot(), "CONFLICT");
    await failure(provider.deleteSnapshot(snapshot), "CONFLICT");
    await failure(box.terminate(), "CONFLICT");

    cloud.switches.preconditionFails = ["list"];
    await failure(provider.list(), "CONFLICT");

    const { name } = gcpSandbox(cloud, box.id).resource;
    Object.assign(cloud.switches, { preconditionFails: [], getAfterExpiry: 400 });
    cloud.sandboxes.delete(name);
    cloud.expired.add(name);
    await failure(box.snapshot(), "SANDBOX_GONE");
    await box.terminate();
  }),

  pin<GcpBackend>("L8", "someone else's sandbox, whatever its shape, does not break the list", async (t) => {
    const { provider, cloud } = await ownCloud(t, {}, { budgets: { retryMs: 100 } });
    const box = await provider.create();
    const real = gcpSandbox(cloud, box.id);
    const oddities = [
      { sandboxEnvironmentTemplate: "7" },
      { expireTime: "never" },
      { name: `${real.resource.name}.x` },
    ];
    for (const [index, oddity] of oddities.entries()) {
      const resource = { ...real.resource, name: `${real.resource.name}${index}`, displayName: "theirs", ...oddity };
      cloud.sandboxes.set(resource.name, { ...real, resource: resource as typeof real.resource });
    }
    expect((await provider.list()).map(({ id }) => id)).toEqual([box.id]);
  }),
];
