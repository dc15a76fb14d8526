import { type KubernetesOptions, kubernetes } from "@sandport/provider-kubernetes";
import { type Target, target } from "../runner/target.ts";
import { accessCases } from "./kubernetes/access-cases.ts";
import type { KubernetesBackend } from "./kubernetes/backend.ts";
import { missingCluster, PYTHON_IMAGE, RESTRICTED, TestNamespace } from "./kubernetes/cluster.ts";
import { egressCases, trafficCase } from "./kubernetes/egress-cases.ts";
import { errorCases } from "./kubernetes/error-cases.ts";
import { gvisorCase, podCases, restrictedCases } from "./kubernetes/pod-cases.ts";
import { stressCases } from "./kubernetes/stress-cases.ts";
import { restartCase, wireCases } from "./kubernetes/wire-cases.ts";

type Column = Omit<Target<KubernetesBackend>, "name" | "evidence" | "open" | "missing"> & {
  readonly options?: KubernetesOptions;
  readonly namespaceLabels?: Record<string, string>;
};

/** Each has a namespace of its own, and runs under the Role that `sandport provision kubernetes` makes. */
function column({ options: extra, namespaceLabels, ...rest }: Column): Target {
  return target<KubernetesBackend>({
    name: "kubernetes:pod",
    evidence: "real",
    ownStep: true,
    missing: missingCluster,
    async open() {
      const namespace = await TestNamespace.make("column", namespaceLabels);
      const options = { ...namespace.options, ...extra };
      return {
        namespace,
        provider: (common) => kubernetes({ ...options, ...common }),
        child: { module: "@sandport/provider-kubernetes", export: "kubernetes", options },
        // A pod keeps its route, so the common case looks at the policy. `trafficCase` tries it.
        unenforced: ["egress"],
        egressOf: (id) => namespace.egressOf(id),
      };
    },
    ...rest,
  });
}

export const kubernetesTargets: readonly Target[] = [
  column({
    variant: "gvisor",
    options: { runtimeClass: { name: "gvisor", isolation: "gvisor" } },
    only: ["V5", "L1", "L9", "L15", "C1", "C6", "D3", "K1", "K2", "F2"],
    firstOfEachLine: true,
    cases: [gvisorCase, trafficCase],
  }),
  column({
    variant: "restricted",
    namespaceLabels: RESTRICTED,
    only: ["V4", "L9", "C1", "C5", "K2", "F2", "R3", "R12"],
    firstOfEachLine: true,
    cases: restrictedCases,
  }),
  // Busybox has no means for terminals and cells.
  column({ variant: "python", options: { image: PYTHON_IMAGE }, only: ["F2", "E4", "I"], firstOfEachLine: true }),
  // Last, since the controllers take a while to find an API server that was restarted.
  column({
    cases: [...stressCases, ...errorCases, ...egressCases, ...podCases, ...accessCases, ...wireCases, restartCase],
  }),
];
