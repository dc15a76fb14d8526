// What 0.1.0 stored, opened through today's public API.
import { aiSdkSandbox } from "sandport/adapters/ai-sdk";
import { aws } from "sandport/aws";
import { gcp } from "sandport/gcp";
import { local } from "sandport/local";
import { expect, test, vi } from "vitest";
import stored from "./0.1.0/stored.json" with { type: "json" };
import { AWS, GCP, KEYED, NAMES, REUSED, SCOPE, TOOL_CALL, WORKLOAD } from "./inputs.ts";
import { notingScripts, OUTPUT, thirdParty } from "./third-party.ts";

// The clock stands within the lifetime of the recorded sandboxes.
vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true, now: Date.parse(stored.box.expiresAt) - 10 * 60_000 });

function backend() {
  const machines = structuredClone(stored.machines);
  const provider = thirdParty(machines, { scope: SCOPE });
  const machineOf = ({ id }) => machines.find((machine) => machine.id === id);
  return { machines, machineOf, provider, box: provider.connect(stored.box.ref) };
}

test.each([
  ["local:namespaces", () => local({ runtime: "namespaces" })],
  ["gcp:shell", () => gcp(GCP)],
  ["aws:code-interpreter", () => aws(AWS)],
])("a ref of %s opens", (name, provider) => {
  const { ref, ...address } = stored.refs[name];
  const { id, generation, workdir, expiresAt } = provider().connect(ref);
  expect({ id, generation, workdir, expiresAt: expiresAt.toISOString() }).toEqual(address);
});

test("a ref reaches its sandbox", async () => {
  const { box } = backend();
  expect(box).toMatchObject({ id: stored.box.id, generation: stored.box.generation, workdir: "/work space" });
  expect(await box.run("anything")).toMatchObject({ ok: true, ...OUTPUT });
});

test("a snapshot is restored", async () => {
  const { provider, machineOf } = backend();
  const copy = await provider.create({ snapshot: stored.snapshot });
  expect(machineOf(copy).snapshotId).toBe(`images/${stored.machines.at(-1).id}:latest`);
});

test("labels are listed in their scope, and in no other", async () => {
  const { provider, machines } = backend();
  const listed = await provider.list();
  expect(listed.map(({ id }) => id).sort()).toEqual(machines.map(({ id }) => id).sort());
  expect(listed.find(({ id }) => id === stored.named[0]).name).toBe(NAMES[0]);
  expect(await thirdParty(machines).list()).toEqual([]);
});

test.each([...NAMES.entries()])("name %i finds its sandbox", async (index, name) => {
  const { sandbox, created } = await backend().provider.getOrCreate({ name });
  expect([sandbox.id, created]).toEqual([stored.named[index], false]);
});

test.each([...REUSED.entries()])("reuse adopts the sandbox of options %i", async (index, options) => {
  vi.stubEnv("SANDPORT_REUSE", "1");
  expect((await backend().provider.create(options)).id).toBe(stored.reused[index]);
});

test("each cursor gives what follows it", async () => {
  const job = backend().box.job(stored.jobId);
  const pages = await Promise.all(stored.cursors.slice(0, -1).map((cursor) => job.poll({ cursor })));
  expect(pages.map(({ chunks }) => chunks[0].text)).toEqual([..."xbycz"]);
});

test.each([...KEYED.entries()])(
  "keyed command %i has its job id and fingerprint",
  async (index, { command, options }) => {
    const { jobId, fingerprint } = stored.keyed[index];
    const { box, machines } = backend();
    expect((await box.start(command, options)).id).toBe(jobId);

    const scripts = [];
    await expect(notingScripts(machines, scripts).connect(stored.box.ref).start(command, options)).rejects.toThrow();
    expect(scripts.join()).toContain(fingerprint);
  },
);

test("a replayed tool call finds its job, and another call does not", async () => {
  const { box, machineOf } = backend();
  const runs = () => Object.values(machineOf(box).jobs).filter((command) => command === TOOL_CALL.command).length;
  await aiSdkSandbox(box).run(TOOL_CALL);
  expect(runs()).toBe(1);
  await aiSdkSandbox(box).run({ ...TOOL_CALL, toolCall: { runId: "run-2", toolCallId: "call_0" } });
  expect(runs()).toBe(2);
});

test("the workload noted in a sandbox starts again after a snapshot", async () => {
  const { provider, machineOf } = backend();
  const box = provider.connect(stored.withWorkload);
  await box.snapshot();
  expect(machineOf(box).jobs).toEqual({ workload: WORKLOAD.command });
});
