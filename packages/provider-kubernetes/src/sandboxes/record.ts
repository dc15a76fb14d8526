import { SandboxError } from "@sandport/core";
import type { SandboxRecord } from "@sandport/core/driver";
import * as z from "zod/mini";
import type { Job, Pod } from "../api/objects.ts";
import { parseJson } from "../api/reply.ts";
import { ANNOTATIONS, CONTAINER } from "../pod/names.ts";

/** What the cluster holds of one sandbox. The Job was read first, so a pod that it knows of would have been seen. */
export interface Sighting {
  readonly id: string;
  readonly job: Job | undefined;
  readonly pod: Pod | undefined;
}

type Status = Pick<SandboxRecord, "state" | "ending" | "endReason" | "failure">;

const labelPairs = z.array(z.tuple([z.string(), z.string()]));

export function recordOf(sighting: Sighting): SandboxRecord {
  const { id, job } = sighting;
  if (!job) return { id, ...statusOf(sighting) };
  const { annotations, creationTimestamp } = job.metadata;
  const pairs = parseJson(labelPairs, annotations[ANNOTATIONS.labels] ?? "null");
  return {
    id,
    ...statusOf(sighting),
    label: annotations[ANNOTATIONS.label],
    labels: pairs && Object.fromEntries(pairs),
    createdAt: new Date(creationTimestamp),
    expiresAt: expiryOf(job),
    image: job.spec.template.spec.containers.find(({ name }) => name === CONTAINER)?.image,
  };
}

export function expiryOf({ metadata, spec }: Job): Date {
  return new Date(metadata.creationTimestamp + spec.activeDeadlineSeconds * 1000);
}

/** Raising the deadline of a Job that has passed it is accepted, and revives nothing. */
export function isOver({ metadata, status }: Job): boolean {
  const failed = status.conditions.some(
    ({ type, status }) => /^(Failed|FailureTarget)$/.test(type) && status === "True",
  );
  return failed || metadata.deletionTimestamp !== undefined;
}

function statusOf({ job, pod }: Sighting): Status {
  const finished = pod === undefined || pod.status.phase === "Succeeded" || pod.status.phase === "Failed";
  if (!job || isOver(job)) return { state: "terminated", ending: !finished };
  if (!pod && !job.metadata.annotations[ANNOTATIONS.podMade]) return { state: "starting" };
  const container = pod?.status.containerStatuses.find(({ name }) => name === CONTAINER)?.state;
  if (finished || pod.metadata.deletionTimestamp || container?.terminated) {
    const endReason = whyEnded(pod).replace(/[.\s]+$/, "");
    return { state: "terminated", ending: !finished, endReason, failure: startFailure(pod, endReason) };
  }
  if (pod.status.phase === "Pending") return { state: container?.running ? "running" : "starting" };
  return { state: pod.status.phase !== "Running" ? "unknown" : container?.running ? "running" : "starting" };
}

function whyEnded(pod: Pod | undefined): string {
  const { reason, message, conditions = [], containerStatuses = [] } = pod?.status ?? {};
  const disruption = conditions.find(({ type, status }) => type === "DisruptionTarget" && status === "True");
  const end = containerStatuses.find(({ name }) => name === CONTAINER)?.state.terminated;
  if (reason === "Evicted") return `its pod was evicted: ${message}`;
  if (disruption) return `its pod was evicted: ${disruption.message ?? disruption.reason}`;
  if (!pod || pod.metadata.deletionTimestamp) return "its pod was evicted or deleted, though not by sandport";
  if (reason) return `its node ended its pod (${reason}): ${message}`;
  if (end?.reason === "OOMKilled") return "it ran out of memory, and needs a larger memoryMb";
  if (end?.reason === "StartError")
    return `its container could not start, and needs an image with /bin/sh: ${end.message}`;
  if (end?.exitCode === 0) return "it was idle for its idleTimeoutMs";
  return end ? `its first process ended with code ${end.exitCode}` : "its pod failed";
}

/** For a create that is still waiting for it. */
function startFailure(pod: Pod | undefined, endReason: string): SandboxError {
  const reasons = pod?.status.containerStatuses.map(({ state }) => state.terminated?.reason) ?? [];
  const code = reasons.includes("StartError")
    ? "UNSUPPORTED"
    : reasons.includes("OOMKilled")
      ? "LIMIT_EXCEEDED"
      : "SANDBOX_UNREACHABLE";
  return new SandboxError(code, `The sandbox ended before it answered: ${endReason}.`, { effect: "none" });
}

export function goneError({ id, endReason = "it was terminated, or expired" }: SandboxRecord): SandboxError {
  const message = `Sandbox ${id} is gone: ${endReason}. Create another.`;
  return new SandboxError("SANDBOX_GONE", message, { effect: "none", sandboxId: id });
}
