import { SandboxError } from "@sandport/core";
import { poll } from "@sandport/core/internal";
import type { ProvisionAwsOptions } from "./options.ts";

/** Marks a runtime or an interpreter as ours to change and to delete. */
export const DESCRIPTION = "Managed by sandport (v1)";
const SETTLE_MS = 15 * 60 * 1000;

/** What runtimes, their endpoints and interpreters have in common. */
export interface Resource {
  readonly status: string;
  readonly description?: string | undefined;
  readonly failureReason?: string | undefined;
}

export interface Outcome {
  /** What was done, or in a dry run what would be. */
  readonly action: "create" | "update" | "delete" | "none";
  /** Absent where there is no such resource, or none yet. */
  readonly arn?: string | undefined;
}

/** Waits out CREATING, UPDATING and DELETING. Undefined once the resource is gone. `title` is like "Runtime ID". */
export async function settled<T extends Resource>(
  title: string,
  get: () => Promise<T | undefined>,
  { onEvent, signal }: ProvisionAwsOptions,
): Promise<T | undefined> {
  let reported: string | undefined;
  const check = async (): Promise<{ resource: T | undefined } | undefined> => {
    const resource = await get();
    if (!resource?.status.endsWith("ING")) return { resource };
    const message = `${title} is ${resource.status.toLowerCase()}.`;
    if (message !== reported) onEvent?.({ type: "progress", operation: "provision", message });
    reported = message;
    return undefined;
  };
  const outcome = await poll(check, { timeoutMs: SETTLE_MS, maxIntervalMs: 5000, signal });
  if (outcome) return outcome.resource;
  const message = `${reported} It has been for ${SETTLE_MS / 60_000} minutes. Provision again to go on waiting.`;
  throw new SandboxError("OUTCOME_UNKNOWN", message, { effect: "unknown", retryable: true });
}

export function requireOwn(kind: string, name: string, found: Resource | undefined): void {
  if (!found || found.description === DESCRIPTION) return;
  const message = `A ${kind} called ${name} exists, and sandport did not make it. Choose another name.`;
  throw new SandboxError("CONFLICT", message, { effect: "none" });
}

export function requireReady<T extends Resource>(title: string, resource: T | undefined): T {
  if (resource?.status === "READY") return resource;
  throw failed(title, resource ?? { status: "gone" });
}

export function requireGone(title: string, resource: Resource | undefined): void {
  if (resource) throw failed(title, resource);
}

function failed(title: string, { status, failureReason = "AWS gave no reason." }: Resource): SandboxError {
  const message = `${title} is ${status}: ${failureReason} Mend that, and provision again.`;
  return new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "applied" });
}
