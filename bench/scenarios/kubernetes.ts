import { kubernetes } from "sandport/kubernetes";
import { takeTurns } from "../harness/measure.ts";
import { versus } from "../harness/rows.ts";
import type { Scenario } from "../harness/scenario.ts";
import { echoIn } from "../harness/work.ts";
import { clientNodeEcho } from "../peers/client-node.ts";

/** Only the test cluster is used, never one of the machine's own kubeconfig. */
const cluster = process.env.SANDPORT_TEST_CLUSTER;

export const kubernetesRun: Scenario = {
  name: "kubernetes-run",
  table: "speed",
  missing: async () => (cluster ? undefined : "a cluster: run it under `.ci/test-kubernetes.sh run`"),
  async *run({ quick, images }) {
    const [kubeconfig, namespace] = [`${cluster}/kubeconfig`, "default"];
    await using box = await kubernetes({ kubeconfig, namespace }).create({ image: images.busybox });
    const echo = await clientNodeEcho(kubeconfig, namespace, `sandport-${box.id}`);
    const { ours, theirs } = await takeTurns(
      { rounds: quick ? 10 : 100, warmUps: 3 },
      { ours: () => echoIn(box), theirs: echo },
    );
    yield versus("Warm `run`, Kubernetes", ours, "@kubernetes/client-node", theirs, { timesFaster: 5 });
  },
};
