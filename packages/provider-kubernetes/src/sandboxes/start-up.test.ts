// What a cluster of one node, with no autoscaler and no pressure, cannot be made to say.
import { expect, test } from "vitest";
import { job, pod } from "../api/objects.ts";
import { recordOf } from "./record.ts";
import { judgeStart } from "./start-up.ts";

const metadata = { name: "a", uid: "u", resourceVersion: "1", creationTimestamp: "2026-01-01T00:00:00Z" };
const podWith = (status) => pod.parse({ metadata, status });
const owner = job.parse({
  metadata,
  spec: { activeDeadlineSeconds: 9, template: { spec: { containers: [] } } },
  status: {},
});
const conditions = [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message: "Insufficient cpu" }];

test.each([
  [[], false, "waits"],
  [[], true, "fails"],
  [["NotTriggerScaleUp"], false, "fails"],
  [["NotTriggerScaleUp", "TriggeredScaleUp"], true, "waits"],
  [["Nominated"], true, "waits"],
])("a pod with no node, the events %j and overdue: %s %s", (reasons, overdue, outcome) => {
  const events = reasons.map((reason) => ({ reason, message: "" }));
  expect(judgeStart({ pod: podWith({ conditions }), events, overdue })).toMatchObject(
    outcome === "waits"
      ? { progress: "Waiting for a node: Insufficient cpu" }
      : { failure: { code: "LIMIT_EXCEEDED" } },
  );
});

test.each([
  ["pull QPS exceeded", { progress: expect.any(String) }],
  ["dial tcp: i/o timeout", { failure: { code: "PROVIDER_UNAVAILABLE", retryable: true } }],
])("a pull that fails with %j may yet succeed", (message, verdict) => {
  const containerStatuses = [{ name: "sandbox", state: { waiting: { reason: "ErrImagePull", message } } }];
  expect(judgeStart({ pod: podWith({ containerStatuses }), events: [], overdue: false })).toMatchObject(verdict);
});

test.each([
  [{ phase: "Unknown" }, { state: "unknown" }],
  [{}, { state: "unknown" }],
  [
    { phase: "Failed", reason: "Evicted", message: "The node was low on resource: memory. " },
    { state: "terminated", ending: false, endReason: "its pod was evicted: The node was low on resource: memory" },
  ],
  [
    { phase: "Running", containerStatuses: [{ name: "sandbox", state: { terminated: { exitCode: 0 } } }] },
    { state: "terminated", ending: true, endReason: "it was idle for its idleTimeoutMs" },
  ],
])("the status %j is %j", (status, expected) => {
  expect(recordOf({ id: "a", job: owner, pod: podWith(status) })).toMatchObject(expected);
});
