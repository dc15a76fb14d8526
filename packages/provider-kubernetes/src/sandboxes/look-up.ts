import { type DriverContext, readPages, type SandboxQuery, type SandboxRecord } from "@sandport/core/driver";
import type * as z from "zod/mini";
import type { ApiServer } from "../api/api-server.ts";
import * as objects from "../api/objects.ts";
import type { Resource } from "../api/request.ts";
import { isId, jobName, LABELS, podName, scopeLabel } from "../pod/names.ts";
import { recordOf, type Sighting } from "./record.ts";
import { judgeStart } from "./start-up.ts";

const PAGE_SIZE = "200";
/** Most pods have started by now, with no need to ask why not. */
const ASK_EVENTS_AFTER_MS = 3000;

/** Undefined also where another sandbox has taken the name since. */
export async function readJob(api: ApiServer, id: string, signal: AbortSignal): Promise<objects.Job | undefined> {
  const job = isId(id) ? await readJobNamed(api, jobName(id), signal) : undefined;
  return job?.metadata.labels[LABELS.id] === id ? job : undefined;
}

function readJobNamed(api: ApiServer, name: string, signal: AbortSignal): Promise<objects.Job | undefined> {
  return api.sendUnless("NotFound", { method: "GET", resource: "jobs", name }, objects.job, signal);
}

export async function readPod(api: ApiServer, id: string, signal: AbortSignal): Promise<objects.Pod | undefined> {
  if (!isId(id)) return undefined;
  return api.sendUnless("NotFound", { method: "GET", resource: "pods", name: podName(id) }, objects.pod, signal);
}

export async function sight(api: ApiServer, id: string, signal: AbortSignal): Promise<Sighting> {
  const job = await readJob(api, id, signal);
  return { id, job, pod: await readPod(api, id, signal) };
}

export async function getSandbox(
  api: ApiServer,
  context: DriverContext,
  id: string,
  signal: AbortSignal,
): Promise<SandboxRecord | undefined> {
  const sighting = await sight(api, id, signal);
  return sighting.job || sighting.pod ? explained(api, context, sighting, signal) : undefined;
}

export async function findSandboxes(
  api: ApiServer,
  context: DriverContext,
  { nameKey, token }: SandboxQuery,
  signal: AbortSignal,
): Promise<SandboxRecord[]> {
  if (nameKey !== undefined) {
    const job = await readJobNamed(api, jobName(nameKey), signal);
    const id = job?.metadata.labels[LABELS.id];
    return id ? [await explained(api, context, { id, job, pod: await readPod(api, id, signal) }, signal)] : [];
  }
  const labelSelector = token ? `${LABELS.token}=${token}` : `${LABELS.scope}=${scopeLabel(context.scope)}`;
  const list = <T>(resource: Resource, schema: z.ZodMiniType<T>): Promise<T[]> =>
    readPages(context, signal, async (next, attempt) => {
      const query = { labelSelector, limit: PAGE_SIZE, continue: next };
      const { items, metadata } = await api.send({ method: "GET", resource, query }, objects.pageOf(schema), attempt);
      return { items, next: metadata.continue };
    });
  const jobs = await list("jobs", objects.job);
  const pods = new Map((jobs.length > 0 ? await list("pods", objects.pod) : []).map((pod) => [pod.metadata.name, pod]));
  return jobs.flatMap((job) => {
    const id = job.metadata.labels[LABELS.id];
    return id ? recordOf({ id, job, pod: pods.get(podName(id)) }) : [];
  });
}

/** The record, with the step that a starting pod is in. */
async function explained(
  api: ApiServer,
  context: DriverContext,
  sighting: Sighting,
  signal: AbortSignal,
): Promise<SandboxRecord> {
  const record = recordOf(sighting);
  const { pod } = sighting;
  if (record.state !== "starting" || !pod) return record;
  const ageMs = api.now() - pod.metadata.creationTimestamp;
  const events = ageMs > ASK_EVENTS_AFTER_MS ? await eventsOf(api, pod, signal) : [];
  // Without its events, nothing shows that no node is coming.
  const overdue = events !== undefined && ageMs > context.budgets().readyMs / 3;
  return { ...record, ...judgeStart({ pod, events: events ?? [], overdue }) };
}

/** They only explain, so a failure to read them fails nothing. */
function eventsOf(api: ApiServer, pod: objects.Pod, signal: AbortSignal): Promise<objects.PodEvent[] | undefined> {
  const query = { fieldSelector: `involvedObject.uid=${pod.metadata.uid}` };
  return api.send({ method: "GET", resource: "events", query }, objects.pageOf(objects.event), signal).then(
    ({ items }) => items,
    () => undefined,
  );
}
