import { SandboxError } from "@sandport/core";
import type { ExtendRequest, SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import type { ApiServer } from "../api/api-server.ts";
import * as objects from "../api/objects.ts";
import { podManifest } from "../pod/manifests.ts";
import { ANNOTATIONS, idOf, isId, podName } from "../pod/names.ts";
import { deadlineSeconds } from "../pod/pod-spec.ts";
import { readJob, readPod, sight } from "./look-up.ts";
import { expiryOf, goneError, isOver, recordOf } from "./record.ts";
import { STARTING } from "./start-up.ts";

/** The first step of a create. The Job comes before the pod, so that no pod is ever without a deadline. */
export async function createJob(
  api: ApiServer,
  spec: SandboxSpec,
  body: object,
  signal: AbortSignal,
): Promise<SandboxRecord> {
  const job = await api.sendUnless("AlreadyExists", { method: "POST", resource: "jobs", body }, objects.job, signal);
  if (job) return { ...recordOf({ id: idOf(spec), job, pod: undefined }), progress: STARTING };
  // Only a relay that sent this very request twice can have taken a token's name.
  throw new SandboxError("CONFLICT", "The sandbox's name is taken.", { effect: spec.nameKey ? "none" : "unknown" });
}

/** The second step. Safe to repeat. */
export async function createPod(api: ApiServer, id: string, signal: AbortSignal): Promise<void> {
  const job = await readJob(api, id, signal);
  // The core finds out for itself that such a sandbox has ended.
  if (!job || isOver(job) || job.metadata.annotations[ANNOTATIONS.podMade]) return;
  const { name, uid, labels } = job.metadata;
  const body = podManifest(id, labels, job.spec.template.spec, job.metadata);
  await api
    .sendUnless("AlreadyExists", { method: "POST", resource: "pods", body }, objects.anyObject, signal)
    .catch(async (error: unknown) => {
      // A quota is checked before the name, so a repeat is refused by the very pod that its first try made.
      if (!SandboxError.is(error, "LIMIT_EXCEEDED") || !(await readPod(api, id, signal))) throw error;
    });
  const note = { metadata: { uid, annotations: { [ANNOTATIONS.podMade]: "true" } } };
  await api.sendUnless("NotFound", { method: "PATCH", resource: "jobs", name, body: note }, objects.anyObject, signal);
}

export async function deleteSandbox(api: ApiServer, id: string, signal: AbortSignal): Promise<void> {
  if (!isId(id)) return;
  const job = await readJob(api, id, signal);
  if (job) {
    const { name, uid } = job.metadata;
    // By default, deleting a Job leaves its pod behind.
    const body = { propagationPolicy: "Background", preconditions: { uid } };
    await api.sendUnless("NotFound", { method: "DELETE", resource: "jobs", name, body }, objects.anyObject, signal);
  }
  // The garbage collector would do this too, in its own time.
  await api.sendUnless(
    "NotFound",
    { method: "DELETE", resource: "pods", name: podName(id) },
    objects.anyObject,
    signal,
  );
}

export async function extendSandbox(
  api: ApiServer,
  id: string,
  request: ExtendRequest,
  signal: AbortSignal,
): Promise<Date> {
  const sighting = await sight(api, id, signal);
  const record = recordOf(sighting);
  const { job } = sighting;
  if (!job || record.state === "terminated") throw goneError(record);
  const { name, resourceVersion, creationTimestamp } = job.metadata;
  const activeDeadlineSeconds = Math.min(
    Math.ceil((api.now() + request.ttlMs - creationTimestamp) / 1000),
    deadlineSeconds(request.maxTtlMs),
    job.spec.template.spec.activeDeadlineSeconds ?? Number.POSITIVE_INFINITY,
  );
  if (activeDeadlineSeconds <= job.spec.activeDeadlineSeconds) return expiryOf(job);
  // With the version, a rival's longer extension, or the Job's end, makes this fail and look again.
  const body = { metadata: { resourceVersion }, spec: { activeDeadlineSeconds } };
  const moved = await api.sendUnless(
    "NotFound",
    { method: "PATCH", resource: "jobs", name, body },
    objects.job,
    signal,
  );
  if (!moved) throw goneError(record);
  return expiryOf(moved);
}
