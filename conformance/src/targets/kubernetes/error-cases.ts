import { once } from "node:events";
import { createServer } from "node:http";
import type { Capability, CreateOptions, ErrorCode } from "@sandport/core";
import type { KubernetesOptions } from "@sandport/provider-kubernetes";
import { expect } from "vitest";
import { pin } from "../../suite/case.ts";
import { failure, until } from "../../suite/checks.ts";
import { type KubernetesBackend, type KubernetesTrial, ownProvider, withContainer } from "./backend.ts";
import { RESTRICTED, TestNamespace } from "./cluster.ts";

interface Refusal {
  readonly code: ErrorCode;
  readonly words: RegExp;
  readonly options?: KubernetesOptions;
  readonly create?: Pick<CreateOptions<Capability>, "image" | "cpus">;
  readonly namespace?: TestNamespace;
}

async function expectRefusal(t: KubernetesTrial, { code, words, options, create, namespace }: Refusal): Promise<void> {
  const provider = ownProvider(t, options, namespace);
  expect((await failure(provider.create({ ...create, egress: "allow" }), code, { effect: "none" })).message).toMatch(
    words,
  );
  expect(await provider.list()).toEqual([]);
}

const REGISTRY = "127.0.0.1:5000";

const REFUSALS: Readonly<Record<string, Refusal>> = {
  "a malformed image": { code: "INVALID_INPUT", words: /Not\/Valid::x/, create: { image: "Not/Valid::x" } },
  "an image with no shell": {
    code: "UNSUPPORTED",
    words: /\/bin\/sh/,
    options: { pod: withContainer({ command: ["/no/such/sh"] }) },
  },
  "no node with room": {
    code: "LIMIT_EXCEEDED",
    words: /no node has room.*Insufficient cpu/,
    options: { budgets: { readyMs: 15_000 } },
    create: { cpus: 4096 },
  },
  "a missing RuntimeClass": {
    code: "UNSUPPORTED",
    words: /RuntimeClass "kata" not found.*kubectl get runtimeclass/,
    options: { runtimeClass: { name: "kata", isolation: "microvm" } },
  },
  "a RuntimeClass that the node lacks": {
    code: "UNSUPPORTED",
    words: /no runtime for "absent"/,
    options: { runtimeClass: { name: "absent", isolation: "microvm" } },
  },
  "a spec that the API server rejects": {
    code: "INVALID_INPUT",
    words: /dnsPolicy.*options\.pod/,
    options: { pod: (spec) => ({ ...spec, dnsPolicy: "Sometimes" }) },
  },
};

export const errorCases = [
  ...Object.entries(REFUSALS).map(([cause, refusal]) =>
    pin<KubernetesBackend>("V6", `a create names its cause: ${cause}`, (t) => expectRefusal(t, refusal)),
  ),

  pin<KubernetesBackend>("V6", "a create names its cause: an image that is missing or private", async (t) => {
    const registry = createServer(({ url }, response) =>
      response.writeHead(url?.includes("private") ? 403 : 404).end(),
    );
    t.defer(() => registry.close().closeAllConnections());
    await once(registry.listen(5000, "127.0.0.1"), "listening");
    await Promise.all([
      expectRefusal(t, {
        code: "NOT_FOUND",
        words: /missing:1.*name and tag/,
        create: { image: `${REGISTRY}/missing:1` },
      }),
      expectRefusal(t, {
        code: "ACCESS_DENIED",
        words: /imagePullSecrets/,
        create: { image: `${REGISTRY}/private:1` },
      }),
    ]);
  }),

  pin<KubernetesBackend>("V6", "a create names its cause: RBAC", async (t) => {
    const { message } = await failure(ownProvider(t, { namespace: "default" }).create(), "ACCESS_DENIED");
    expect(message).toMatch(/cannot create resource "pods".*sandport provision kubernetes/);
  }),

  pin<KubernetesBackend>("V6", "a create names its cause: Pod Security", async (t) => {
    const namespace = await TestNamespace.make("strict", RESTRICTED);
    const options = { pod: (spec: object) => ({ ...spec, hostPID: true }) };
    await expectRefusal(t, { code: "ACCESS_DENIED", words: /PodSecurity.*hostPID.*options\.pod/, options, namespace });
    await namespace.emptied();
  }),

  pin<KubernetesBackend>("V6", "a create names its cause: a quota", async (t) => {
    const namespace = await TestNamespace.make("quota");
    const hard = { pods: "1", "limits.memory": "1Gi" };
    await namespace.send("POST", "resourcequotas", { metadata: { name: "quota" }, spec: { hard } });
    await until("the quota counts", async () => (await namespace.read("resourcequotas/quota")).status?.used);
    await expectRefusal(t, { code: "INVALID_INPUT", words: /limits\.memory.*memoryMb/, namespace });
    const provider = ownProvider(t, {}, namespace);
    const options = { egress: "allow", memoryMb: 64 } as const;
    const { id } = await provider.create(options);
    expect((await failure(provider.create(options), "LIMIT_EXCEEDED")).message).toContain("exceeded quota");
    expect(await namespace.objects()).toEqual([`sandport-${id}`, `sandport-${id}`]);
  }),

  pin<KubernetesBackend>("R13", "a pod that was evicted is said to have been", async (t) => {
    const box = await t.provider().create();
    const name = `sandport-${box.id}`;
    const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
    const job = await box.start("sleep 600");
    await t.backend.namespace.send("POST", `pods/${name}/eviction`, eviction);
    expect((await failure(job.wait(), ["OUTCOME_UNKNOWN", "SANDBOX_GONE"])).message).toContain("evicted");
    expect((await failure(box.info(), "SANDBOX_GONE")).message).toContain("evicted");
  }),

  pin<KubernetesBackend>("R13", "a pod that ran out of memory is said to have", async (t) => {
    const box = await t.provider().create({ cpus: 0.5, memoryMb: 64 });
    // Under cgroup v2 the kernel ends the whole container. Here it has to be pointed at the first process.
    const fill = "echo 1000 >/proc/1/oom_score_adj; dd if=/dev/zero of=/dev/null count=1 bs=200M; sleep 600";
    expect((await failure(box.run(fill), "OUTCOME_UNKNOWN")).message).toMatch(/out of memory.*memoryMb/);
    expect((await failure(box.run("true"), "SANDBOX_GONE")).message).toContain("out of memory");
  }),
];
