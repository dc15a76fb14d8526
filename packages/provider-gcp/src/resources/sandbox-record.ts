import type { SandboxState } from "@sandport/core";
import type { SandboxRecord } from "@sandport/core/driver";
import * as z from "zod/mini";
import { idOf, resourceName, timestamp } from "../api/names.ts";

/** It leaves out `connectionInfo`, whose routing token is a secret. */
export const sandbox = z.object({
  name: resourceName,
  displayName: z.optional(z.string()),
  state: z.optional(z.union([z.string(), z.number()])),
  createTime: z.optional(timestamp),
  expireTime: z.optional(timestamp),
  sandboxEnvironmentTemplate: z.catch(z.optional(resourceName), undefined),
});

export type SandboxResource = z.infer<typeof sandbox>;

/** Google's own words come first in each row; the rest are those that other clients expect. */
const WORDS: Record<Exclude<SandboxState, "unknown">, string[]> = {
  starting: ["PROVISIONING", "RESUMING", "CREATING", "PENDING"],
  running: ["RUNNING"],
  paused: ["PAUSING", "PAUSED", "SUSPENDED"],
  terminated: ["STOPPING", "DEPROVISIONING", "TERMINATED", "DELETED", "STOPPED", "FAILED", "DELETING"],
};

const STATES = new Map<unknown, SandboxState>(
  Object.entries(WORDS).flatMap(([state, words]) => words.map((word) => [`STATE_${word}`, state as SandboxState])),
);

const ENDING = new Set<unknown>(["STATE_STOPPING", "STATE_DEPROVISIONING", "STATE_DELETING"]);

export function recordOf(found: SandboxResource): SandboxRecord {
  return {
    id: idOf(found.name),
    state: STATES.get(found.state) ?? "unknown",
    ending: ENDING.has(found.state),
    label: found.displayName,
    createdAt: found.createTime,
    expiresAt: found.expireTime,
  };
}
