// A sandbox is a plain pod, owned by a Job that makes no pods. The Job holds its name and a deadline that can be moved,
// and at that deadline the cluster deletes both, with no client alive.
import type { SandboxSpec } from "@sandport/core/driver";
import type { Job } from "../api/objects.ts";
import { ANNOTATIONS, idOf, jobName, LABELS, MANAGED, podName, scopeLabel } from "./names.ts";
import { deadlineSeconds } from "./pod-spec.ts";

export function labelsFor(spec: SandboxSpec, scope: string): Record<string, string> {
  return {
    ...MANAGED,
    [LABELS.id]: idOf(spec),
    [LABELS.token]: spec.token,
    [LABELS.scope]: scopeLabel(scope),
    [LABELS.egress]: spec.egress === "allow" ? "allow" : "deny",
  };
}

/** Its template keeps the pod's spec, so that the pod can be made from the Job alone. */
export function jobManifest(spec: SandboxSpec, scope: string, podSpec: object): object {
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: {
      name: jobName(idOf(spec)),
      labels: labelsFor(spec, scope),
      annotations: {
        [ANNOTATIONS.label]: spec.label,
        ...(spec.labels && { [ANNOTATIONS.labels]: JSON.stringify(Object.entries(spec.labels)) }),
      },
    },
    spec: {
      parallelism: 0,
      completions: 1,
      activeDeadlineSeconds: deadlineSeconds(spec.ttlMs),
      ttlSecondsAfterFinished: 0,
      template: { spec: podSpec },
    },
  };
}

export function podManifest(id: string, labels: Record<string, string>, spec: object, owner?: Job["metadata"]): object {
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      name: podName(id),
      labels,
      // Otherwise Karpenter may evict it to pack its nodes, and nothing would bring it back.
      annotations: { "karpenter.sh/do-not-disrupt": "true" },
      // Not as its controller, or the Job would count it as a pod too many.
      ownerReferences: owner && [{ apiVersion: "batch/v1", kind: "Job", name: owner.name, uid: owner.uid }],
    },
    spec,
  };
}
