import { gcpSandbox } from "@sandport/emulators/internal";
import { expect } from "vitest";
import { IMPATIENT } from "../../cases/delivery.ts";
import { pin } from "../../suite/case.ts";
import { failure, sh, until } from "../../suite/checks.ts";
import { expectPagesRetried } from "../flaky-pages.ts";
import { type GcpBackend, ownCloud } from "./backend.ts";

const STATE_WORDS = {
  starting: "PROVISIONING RESUMING CREATING PENDING",
  running: "RUNNING",
  paused: "PAUSING PAUSED SUSPENDED",
  terminated: "STOPPING DEPROVISIONING TERMINATED DELETED STOPPED FAILED DELETING",
  unknown: "UNSPECIFIED MELTING",
};

export const controlPlaneCases = [
  pin<GcpBackend>("V2", "on the wire, a refused option sends nothing", async (t) => {
    const { provider, emulator } = await ownCloud(t);
    const domains = await failure(provider.create({ egress: { domains: ["example.com"] } }), "UNSUPPORTED");
    expect(domains.message).toMatch(/allow.*deny|deny.*allow/);
    await failure(provider.create({ tenantKey: "a" } as never), "UNSUPPORTED");
    await failure(provider.create({ ports: [80] }), "UNSUPPORTED");
    await failure(provider.create({ cpus: 9 }), "LIMIT_EXCEEDED");
    await failure(provider.connect((await t.box()).ref).extend(1000), "UNSUPPORTED");
    expect(emulator.requests).toEqual([]);
  }),

  pin<GcpBackend>(
    "L1",
    "a create is the service's own calls and one probe, and a new handle's run one request",
    async (t) => {
      const { provider, emulator, count } = await ownCloud(t, {
        refusedProbes: 0,
        operationResponse: "name",
        operationsUnder: "engine",
      });
      await provider.create();
      const before = emulator.requests.length;
      const box = await provider.create();
      const operations = emulator.requests.slice(before).map(({ operation }) => operation);
      expect(operations.filter((operation) => operation !== "operation")).toEqual(["create", "execute", "list"]);
      expect([count("create-engine"), count("create-template")]).toEqual([1, 1]);

      const lent = await t.box();
      const sent = (): number =>
        t.backend.emulator.requests.filter(({ path }) => path.includes(lent.id.slice(-19))).length;
      const sentBefore = sent();
      expect((await t.provider().connect(lent.ref).run("echo hi")).stdout).toBe("hi\n");
      expect(sent() - sentBefore).toBe(1);
      expect(box.expiresAt.getTime()).toBeGreaterThan(Date.now());
    },
  ),

  pin<GcpBackend>("L2", "on the wire, a create whose sandbox never answers deletes it once", async (t) => {
    const { provider, emulator, cloud, count } = await ownCloud(t, { refusedProbes: Infinity, unreachableStatus: 404 });
    const aborter = new AbortController();
    const creating = failure(provider.create({ signal: aborter.signal }), "ABORTED", { effect: "none" });
    await until("a refused probe was repeated", () => count("execute") >= 2);
    aborter.abort();
    await creating;
    expect([count("create"), count("delete"), emulator.sandboxIds()]).toEqual([1, 1, []]);

    cloud.switches.createFailsWith = 10;
    expect((await failure(provider.create(), "PROVIDER_UNAVAILABLE", { effect: "none" })).message).toContain("ABORTED");
    expect([count("create"), count("delete"), emulator.sandboxIds()]).toEqual([2, 1, []]);
  }),

  pin<GcpBackend>(
    "L3",
    "an operation that cannot be followed, or names nothing, still yields its one sandbox",
    async (t) => {
      const { provider, emulator, cloud, count } = await ownCloud(t, { operationResponse: "empty" });
      const first = await provider.create();
      cloud.switches.denied = ["operation"];
      const second = await provider.create();
      expect([count("create"), emulator.sandboxIds()]).toEqual([2, [first.id, second.id]]);
    },
  ),

  pin<GcpBackend>("L8", "every page is read, and every state word of the service is mapped", async (t) => {
    const { provider, cloud, emulator, count } = await ownCloud(t, { pageSize: 2 });
    const box = await provider.create();
    const real = gcpSandbox(cloud, box.id);
    const words = Object.entries(STATE_WORDS).flatMap(([state, all]) =>
      all.split(" ").map((word) => [state, `STATE_${word}`]),
    );
    const expected = [{ id: box.id, state: "running" }];
    for (const [index, [state = "", word]] of [...words, ["unknown", undefined]].entries()) {
      const resource = { ...real.resource, name: `${real.resource.name}${index}`, state: word };
      cloud.sandboxes.set(resource.name, { ...real, resource });
      const id = `${box.id}${index}`;
      if (state !== "terminated") expected.push({ id, state });
      if (state === "terminated") expect(await provider.get(id)).toBeUndefined();
      if (state === "unknown") await failure(provider.get(id), "UNEXPECTED_RESPONSE");
    }
    const lists = count("list");
    const listed = (await provider.list()).map(({ id, state }) => ({ id, state }));
    expect(new Set(listed)).toEqual(new Set(expected));
    expect(count("list") - lists).toBe(Math.ceil(emulator.sandboxIds().length / 2));
  }),

  pin<GcpBackend>("L8", "a page that fails is retried", async (t) => {
    const { provider, emulator } = await ownCloud(t, { pageSize: 1 }, IMPATIENT);
    await provider.create();
    await provider.create();
    await expectPagesRetried(emulator, emulator.sandboxIds(), provider);
  }),

  pin<GcpBackend>("L9", "terminate waits for the 404, and a denial is no success", async (t) => {
    const { provider, cloud, emulator } = await ownCloud(t, { deleteMs: 300, denied: ["delete"] });
    const box = await provider.create();
    expect((await failure(box.terminate(), "ACCESS_DENIED")).message).toContain(
      "gcloud projects add-iam-policy-binding",
    );
    cloud.switches.denied = [];
    await box.terminate();
    expect(emulator.sandboxIds()).toEqual([]);
  }),

  pin<GcpBackend>("L15", "size and egress reach the template, and each shape has one", async (t) => {
    const { provider, cloud } = await ownCloud(t);
    const open = { cpus: 0.5, memoryMb: 512, egress: "allow" } as const;
    const boxes = await Promise.all([provider.create(), provider.create(open), provider.create(open)]);
    const [closed, first, second] = boxes.map((box) => gcpSandbox(cloud, box.id).template);
    expect([cloud.templates.size, first]).toEqual([2, second]);
    expect(closed).toMatchObject({ egressControlConfig: { internetAccess: false } });
    expect(first).toMatchObject({
      egressControlConfig: { internetAccess: true },
      defaultContainerEnvironment: { resources: { limits: { cpu: "500m", memory: "512Mi" } } },
    });
  }),

  pin<GcpBackend>(
    "P3",
    "a restore keeps its source's egress only if asked to, and is probed like any create",
    async (t) => {
      const { provider, cloud, emulator, count } = await ownCloud(t);
      const source = await provider.create({ egress: "allow" });
      const snapshot = await source.snapshot();
      expect((await failure(provider.create({ snapshot }), "UNSUPPORTED")).message).toContain('egress: "allow"');
      await failure(provider.create({ snapshot, egress: "allow", cpus: 4 }), "UNSUPPORTED");
      expect(count("create")).toBe(1);

      cloud.switches.restoresAnswer = false;
      const probes = count("execute");
      const aborter = new AbortController();
      const restoring = failure(
        provider.create({ snapshot, egress: "allow", cpus: 2, signal: aborter.signal }),
        "ABORTED",
      );
      await until("the restore was probed twice", () => count("execute") >= probes + 2);
      aborter.abort();
      await restoring;
      expect(emulator.sandboxIds()).toEqual([source.id]);
    },
  ),

  pin<GcpBackend>("D1", "on the wire, a failed read is sent again and a failed write is not", async (t) => {
    const { provider, emulator, count } = await ownCloud(t);
    const box = await provider.create();
    emulator.inject(503, { operation: "get", times: 2 });
    const gets = count("get");
    await provider.get(box.id);
    expect(count("get") - gets).toBe(3);

    emulator.inject(503, { operation: "snapshot" });
    await failure(box.snapshot(), "OUTCOME_UNKNOWN", { effect: "unknown", retryable: false });
    expect(count("snapshot")).toBe(1);
    emulator.inject(429, { operation: "snapshot" });
    await box.snapshot();
    expect(count("snapshot")).toBe(3);
  }),

  pin<GcpBackend>("C9", "a job outlives the token that started it", async (t) => {
    const { provider, cloud } = await ownCloud(t);
    const box = await provider.create();
    await sh(box, "mkfifo gate");
    const job = await box.start("read -r _ <gate; echo done");
    const waiting = job.wait();
    cloud.switches.accessToken = "the-next-token";
    await sh(box, "echo >gate");
    expect(await waiting).toMatchObject({ exitCode: 0, stdout: "done\n" });
  }),
];
