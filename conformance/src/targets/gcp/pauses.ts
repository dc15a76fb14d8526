import { gcpSandbox } from "@sandport/emulators/internal";
import { type GcpOptions, gcp } from "@sandport/provider-gcp";
import { expect } from "vitest";
import { pin } from "../../suite/case.ts";
import { failure, sh, until } from "../../suite/checks.ts";
import { type GcpBackend, ownCloud } from "./backend.ts";

const WAITING = "echo began; until [ -e go ]; do sleep 0.1; done; echo ended";

export const pauseCases = [
  pin<GcpBackend>("L14", "a job goes on if the service keeps its processes", async (t) => {
    const { provider } = await ownCloud(t, { pauseKeeps: "processes" });
    const box = await provider.create();
    const job = await box.start(WAITING);
    await box.pause();
    await box.resume();
    await sh(box, "touch go");
    expect(await job.wait()).toMatchObject({ ok: true, stdout: "began\nended\n" });
  }),

  pin<GcpBackend>("G1", "another provider's calls wake it, and find lost jobs and kept keys", async (t) => {
    const { provider, emulator, count } = await ownCloud(t, { pauseKeeps: "disk" });
    await using elsewhere = gcp(emulator.options as GcpOptions);
    const box = await provider.create({ env: { A: "env" } });
    const job = await box.start(WAITING, { idempotencyKey: "lost" });
    await job.waitFor({ log: "began" });
    await box.pause();
    const executes = count("execute");
    await failure(job.wait(), "SANDBOX_PAUSED");
    expect(count("execute"), "the calls of the provider that paused it").toBe(executes);

    const other = elsewhere.connect(box.ref);
    const racing = [1, 2, 3, 4].map(() => other.run("echo $A >>log; cat log", { idempotencyKey: "once" }));
    expect((await Promise.all(racing)).map(({ stdout }) => stdout)).toEqual(Array(4).fill("env\n"));
    expect((await job.poll()).chunks.map(({ text }) => text)).toEqual(["began\n"]);
    expect((await failure(job.wait(), "OUTCOME_UNKNOWN", { jobId: job.id })).message).toContain("pause");
    await sh(box, "touch go");
    await failure(other.run(WAITING, { idempotencyKey: "lost" }), "OUTCOME_UNKNOWN", { jobId: job.id });
    expect(await box.run("sleep 60", { timeoutMs: 200 })).toMatchObject({ status: "timed-out" });
  }),

  pin<GcpBackend>("L11", "a resume with no disk, or with one that sandport did not pause, is gone", async (t) => {
    const { provider, cloud, emulator } = await ownCloud(t, { pauseKeeps: "nothing" });
    const [emptied, unwarned] = await Promise.all([provider.create(), provider.create()]);
    await emptied.pause();
    await failure(emptied.resume(), "SANDBOX_GONE");

    cloud.switches.pauseKeeps = "disk";
    const { resource } = gcpSandbox(cloud, unwarned.id);
    const headers = { authorization: `Bearer ${cloud.switches.accessToken}` };
    await fetch(`${emulator.url}/v1/${resource.name}:pause`, { method: "POST", headers });
    await until("it is paused", () => resource.state === "STATE_PAUSED");
    await failure(unwarned.resume(), "SANDBOX_GONE");
  }),

  pin<GcpBackend>("L14", "lost and repeated requests to pause and resume end in the state asked for", async (t) => {
    const { provider, emulator, cloud } = await ownCloud(t, { pauseKeeps: "processes", pauseMs: 200 });
    const box = await provider.create();
    const { resource } = gcpSandbox(cloud, box.id);
    for (const fault of ["drop-reply", "duplicate-request"] as const) {
      for (const operation of ["pause", "resume"] as const) {
        emulator.inject(fault, { operation });
        await box[operation]();
        expect(resource.state).toBe(operation === "pause" ? "STATE_PAUSED" : "STATE_RUNNING");
      }
    }
  }),
];

export const listedSnapshotCase = pin<GcpBackend>(
  "P4",
  "a snapshot is listed in its scope, with its egress",
  async (t) => {
    const provider = t.provider({ scope: t.unique() });
    const snapshot = await t.snapshot(await provider.create({ egress: "allow" }));
    expect(await provider.listSnapshots()).toEqual([{ snapshot, createdAt: expect.any(Date) }]);
    expect(await t.provider({ scope: t.unique() }).listSnapshots()).toEqual([]);
    await provider.deleteSnapshot(snapshot);
    expect(await provider.listSnapshots()).toEqual([]);
  },
);
