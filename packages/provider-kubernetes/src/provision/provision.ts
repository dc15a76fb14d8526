import { isDeepStrictEqual } from "node:util";
import { SandboxError } from "@sandport/core";
import * as z from "zod/mini";
import { ApiServer } from "../api/api-server.ts";
import { anyObject } from "../api/objects.ts";
import type { ApiRequest } from "../api/request.ts";
import { MANAGED } from "../pod/names.ts";
import { type Manifest, manifestsFor, type ProvisionOptions, RESOURCES } from "./manifests.ts";

export interface ProvisionChange {
  readonly action: "create" | "update" | "delete" | "keep";
  readonly kind: Manifest["kind"];
  readonly name: string;
  readonly reason?: string;
}

interface Steps {
  /** Removes the grant. The namespace stays, with its NetworkPolicy, since sandboxes may be running there. */
  readonly destroy?: boolean | undefined;
  readonly dryRun?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

const REQUEST_MS = 30_000;

const existing = z.object({
  metadata: z.object({ labels: z.optional(z.record(z.string(), z.string())) }),
  rules: z.optional(z.unknown()),
  subjects: z.optional(z.unknown()),
});
type Existing = z.infer<typeof existing>;

/** Makes a namespace for sandboxes, and the smallest Role that the provider works under. Safe to repeat. */
export async function provisionKubernetes(options: ProvisionOptions, steps: Steps = {}): Promise<ProvisionChange[]> {
  const manifests = manifestsFor(options);
  const api = new ApiServer(options);
  const deadline = (): AbortSignal =>
    AbortSignal.any([AbortSignal.timeout(REQUEST_MS), ...(steps.signal ? [steps.signal] : [])]);
  try {
    // Everything is looked at first, so that a conflict changes nothing.
    const plan: [ProvisionChange, Manifest][] = [];
    for (const manifest of steps.destroy ? manifests.toReversed() : manifests) {
      const read = { method: "GET", resource: RESOURCES[manifest.kind], name: manifest.metadata.name } as const;
      const found = await api.sendUnless("NotFound", read, existing, deadline());
      const change = steps.destroy ? removal(manifest, found) : update(manifest, found);
      if (change) plan.push([change, manifest]);
    }
    for (const [{ action }, manifest] of steps.dryRun ? [] : plan) {
      if (action !== "keep") await api.send(requestFor(action, manifest), anyObject, deadline());
    }
    return plan.map(([change]) => change);
  } finally {
    api.close();
  }
}

const isOurs = ({ metadata }: Existing): boolean =>
  Object.entries(MANAGED).every(([key, value]) => metadata.labels?.[key] === value);

function update({ kind, metadata: { name }, rules, subjects }: Manifest, found: Existing | undefined): ProvisionChange {
  if (!found) return { action: "create", kind, name };
  if (kind === "Namespace") return { action: "keep", kind, name };
  if (!isOurs(found)) {
    const message = `A ${kind} called ${name} exists, and sandport did not make it. Use another namespace.`;
    throw new SandboxError("CONFLICT", message, { effect: "none" });
  }
  return {
    action: isDeepStrictEqual([found.rules, found.subjects], [rules, subjects]) ? "keep" : "update",
    kind,
    name,
  };
}

function removal({ kind, metadata: { name } }: Manifest, found: Existing | undefined): ProvisionChange | undefined {
  if (!found) return undefined;
  if (kind === "Namespace") return { action: "keep", kind, name, reason: "it may hold running sandboxes" };
  return isOurs(found)
    ? { action: "delete", kind, name }
    : { action: "keep", kind, name, reason: "not made by sandport" };
}

function requestFor(action: "create" | "update" | "delete", manifest: Manifest): ApiRequest {
  const resource = RESOURCES[manifest.kind];
  const { name } = manifest.metadata;
  if (action === "create") return { method: "POST", resource, body: manifest };
  return action === "update"
    ? { method: "PATCH", resource, name, body: manifest }
    : { method: "DELETE", resource, name };
}
