// The network plugin here is a stand-in: see .ci/kubernetes/policy-bridge.sh.
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { expect } from "vitest";
import { dial } from "../../cases/network.ts";
import { pin } from "../../suite/case.ts";
import { failure } from "../../suite/checks.ts";
import { type KubernetesBackend, type KubernetesTrial, ownProvider, withContainer } from "./backend.ts";
import { BUSYBOX, NODE_ADDRESS, NODE_IMAGE, TestNamespace } from "./cluster.ts";

/** A script that exits 0 if it reaches a server of the case's own, outside every pod. */
async function callOut(t: KubernetesTrial): Promise<string> {
  const server = createServer((socket) => socket.on("error", () => {}).end()).listen(0, NODE_ADDRESS);
  t.defer(() => server.close());
  await once(server, "listening");
  return dial((server.address() as AddressInfo).port, NODE_ADDRESS);
}

/** Leaves only the folder /tmp on a container's PATH, so that it seems to have no tools but `tools`. */
const withOnly = (tools: readonly string[]) =>
  withContainer({
    env: [{ name: "PATH", value: "/tmp" }],
    lifecycle: {
      postStart: { exec: { command: ["/bin/ln", "-s", ...tools.map((tool) => `/usr/bin/${tool}`), "/tmp"] } },
    },
  });

export const trafficCase = pin<KubernetesBackend>("L15", "no traffic leaves a pod unless it is allowed", async (t) => {
  const [script, closed, open] = await Promise.all([callOut(t), t.box(), t.provider().create({ egress: "allow" })]);
  expect([(await closed.run(script)).ok, (await open.run(script)).ok]).toEqual([false, true]);
});

export const egressCases = [
  trafficCase,

  pin<KubernetesBackend>("L15", "a cluster that only stores policies is refused, with the remedy", async (t) => {
    const namespace = await TestNamespace.make("unenforced");
    const provider = ownProvider(t, {}, namespace);
    const refuse = async (create: Promise<unknown>): Promise<void> => {
      const { message } = await failure(create, "UNSUPPORTED", { effect: "none", retryable: false });
      expect(message).toMatch(/does not enforce.*egress: "allow"/);
    };
    await Promise.all([BUSYBOX, NODE_IMAGE].map((image) => refuse(provider.create({ image, files: { a: "b" } }))));
    await namespace.emptied();
    expect(t.events.filter(({ message }) => message.includes("in a pod of its own"))).toHaveLength(1);
  }),

  ...[
    { kind: "dropping", image: NODE_IMAGE, title: "loses packets" },
    { kind: "late", image: BUSYBOX, title: "applies a policy late" },
  ].map(({ kind, image, title }) =>
    pin<KubernetesBackend>("L15", `where the network plugin ${title}, even the first command is cut off`, async (t) => {
      const [script, namespace] = await Promise.all([callOut(t), TestNamespace.make(kind)]);
      const box = await ownProvider(t, { image }, namespace).create();
      expect(await box.run(script, { timeoutMs: 4000 })).toMatchObject({ ok: false });
    }),
  ),

  pin<KubernetesBackend>("L15", "a blocked API server is not taken for an enforced policy", async (t) => {
    const namespace = await TestNamespace.make("walled");
    const wall = { metadata: { name: "wall" }, spec: { podSelector: {}, policyTypes: ["Egress"] } };
    await namespace.send("POST", "networkpolicies", wall);
    const { message } = await failure(ownProvider(t, {}, namespace).create(), "UNSUPPORTED", { effect: "none" });
    expect(message).toContain("even a pod with no policy");
    expect(await namespace.list("networkpolicies")).toMatchObject([{ metadata: { name: "wall" } }]);
  }),

  pin<KubernetesBackend>("L15", "an image with nothing to try the network with is refused", async (t) => {
    const provider = ownProvider(t, { image: NODE_IMAGE, pod: withOnly(["sleep"]) });
    expect((await failure(provider.create(), "UNSUPPORTED")).message).toContain("bash, nc, python3 or node");
  }),
];
