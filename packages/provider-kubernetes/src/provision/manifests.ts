import * as z from "zod/mini";
import type { Resource } from "../api/request.ts";
import { POLICY_NAME } from "../egress/policy.ts";
import { type ClusterChoice, clusterShape, namespaceName, objectName, parseGiven } from "../options.ts";
import { MANAGED } from "../pod/names.ts";

export interface ProvisionOptions extends ClusterChoice {
  /** Whoever holds the Role can enter every pod there, so it should hold sandboxes alone. */
  readonly namespace: string;
  /** An existing one to grant the Role to. Without it, one named "sandport" is made in the namespace. */
  readonly serviceAccount?: { readonly namespace: string; readonly name: string } | undefined;
}

export interface Manifest {
  readonly apiVersion: string;
  readonly kind: "Namespace" | "ServiceAccount" | "Role" | "RoleBinding";
  readonly metadata: { readonly name: string; readonly namespace?: string; readonly labels: typeof MANAGED };
  readonly rules?: readonly object[];
  readonly roleRef?: object;
  readonly subjects?: readonly object[];
}

export const RESOURCES: Readonly<Record<Manifest["kind"], Resource>> = {
  Namespace: "namespaces",
  ServiceAccount: "serviceaccounts",
  Role: "roles",
  RoleBinding: "rolebindings",
};

const NAME = "sandport";
const RBAC = "rbac.authorization.k8s.io";

/** All that the provider asks of the API server. */
const RULES = [
  { apiGroups: ["batch"], resources: ["jobs"], verbs: ["create", "get", "list", "patch", "delete"] },
  { apiGroups: [""], resources: ["pods"], verbs: ["create", "get", "list", "delete"] },
  // An exec over a WebSocket needs "get", and from Kubernetes 1.35 "create" as well.
  { apiGroups: [""], resources: ["pods/exec"], verbs: ["get", "create"] },
  { apiGroups: [""], resources: ["events"], verbs: ["list"] },
  { apiGroups: ["networking.k8s.io"], resources: ["networkpolicies"], verbs: ["create"] },
  { apiGroups: ["networking.k8s.io"], resources: ["networkpolicies"], resourceNames: [POLICY_NAME], verbs: ["get"] },
];

const provisionOptions = z.object({
  ...clusterShape,
  namespace: namespaceName,
  serviceAccount: z.optional(z.object({ namespace: namespaceName, name: objectName })),
});

/** In the order that they have to be made. */
export function manifestsFor(options: ProvisionOptions): Manifest[] {
  const { namespace, serviceAccount } = parseGiven(provisionOptions, options);
  const metadata = { name: NAME, namespace, labels: MANAGED };
  const subject = { kind: "ServiceAccount", ...(serviceAccount ?? { name: NAME, namespace }) };
  return [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace, labels: MANAGED } },
    ...(serviceAccount ? [] : [{ apiVersion: "v1", kind: "ServiceAccount", metadata } as const]),
    { apiVersion: `${RBAC}/v1`, kind: "Role", metadata, rules: RULES },
    {
      apiVersion: `${RBAC}/v1`,
      kind: "RoleBinding",
      metadata,
      roleRef: { apiGroup: RBAC, kind: "Role", name: NAME },
      subjects: [subject],
    },
  ];
}
