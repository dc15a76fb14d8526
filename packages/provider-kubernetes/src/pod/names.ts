// A stored format: the names, labels and annotations of what a sandbox leaves in a cluster.
//
//   id    <token: 16 hex>, or <token>-<name key: 32 hex> for a named sandbox
//   Job   sandport-<name key, or else token>   so that the API server lets only one sandbox hold a name
//   Pod   sandport-<id>                        never used again, so that an old handle cannot reach a new pod
import { createHash } from "node:crypto";
import type { SandboxSpec } from "@sandport/core/driver";

export const CONTAINER = "sandbox";
export const MANAGED = { "app.kubernetes.io/managed-by": "sandport" } as const;

export const LABELS = {
  id: "sandport/v1-id",
  token: "sandport/v1-token",
  scope: "sandport/v1-scope",
  egress: "sandport/egress",
} as const;

export const ANNOTATIONS = {
  label: "sandport/v1-label",
  /** The caller's labels, as a JSON list of pairs. */
  labels: "sandport/v1-labels",
  /** Tells a Job whose pod has gone from one whose pod is still to come. */
  podMade: "sandport/v1-pod-made",
} as const;

export const isId = (id: string): boolean => /^[0-9a-f]{16}(-[0-9a-f]{32})?$/.test(id);
export const idOf = ({ token, nameKey }: SandboxSpec): string => (nameKey ? `${token}-${nameKey}` : token);
export const podName = (id: string): string => `sandport-${id}`;
export const jobName = (idOrNameKey: string): string => `sandport-${idOrNameKey.split("-").at(-1)}`;

/** A scope is any text, and a label's value is not. */
export const scopeLabel = (scope: string): string => createHash("sha256").update(scope).digest("hex").slice(0, 16);
