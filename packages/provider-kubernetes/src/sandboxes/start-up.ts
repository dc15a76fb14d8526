// What a pod that has not started is waiting for, or why it never will start.
import { type ErrorCode, SandboxError } from "@sandport/core";
import type { SandboxRecord } from "@sandport/core/driver";
import type { Pod, PodEvent } from "../api/objects.ts";

export const STARTING = "Starting the pod.";

type Verdict = Pick<SandboxRecord, "failure" | "progress">;

export interface Evidence {
  readonly pod: Pod;
  /** Oldest first. */
  readonly events: readonly PodEvent[];
  /** Whether an autoscaler has had its time to say that a node is coming. */
  readonly overdue: boolean;
}

const PULL_FAILURES = ["ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull"];
const BAD_SPECS = ["InvalidImageName", "CreateContainerConfigError"];
/** From the Cluster Autoscaler and from Karpenter. */
const NODE_IS_COMING = ["TriggeredScaleUp", "Nominated"];

export function judgeStart(evidence: Evidence): Verdict {
  return judgeContainers(evidence) ?? judgeScheduling(evidence) ?? judgeEvents(evidence);
}

function judgeContainers({ pod: { status } }: Evidence): Verdict | undefined {
  for (const { state } of [...status.initContainerStatuses, ...status.containerStatuses]) {
    const { reason = "", message = reason } = state.waiting ?? {};
    if (BAD_SPECS.includes(reason)) return failing("INVALID_INPUT", message, "Check the image, and options.pod.");
    if (PULL_FAILURES.includes(reason)) return judgePull(message);
  }
  return undefined;
}

function judgePull(words: string): Verdict {
  // The kubelet's own limit, which a burst of creates meets. It tries again by itself.
  if (words.includes("pull QPS exceeded")) return { progress: "Waiting for a turn to pull the image." };
  if (/unauthorized|forbidden|access denied|authorization failed/i.test(words)) {
    return failing(
      "ACCESS_DENIED",
      words,
      "Check the image's name. For a private one, add imagePullSecrets with options.pod.",
    );
  }
  if (/not found|manifest unknown|not present|no match for platform/i.test(words)) {
    return failing("NOT_FOUND", words, "Check the image's name and tag.");
  }
  return failing("PROVIDER_UNAVAILABLE", words, "Check that the nodes can reach the image's registry.", true);
}

function judgeScheduling({ pod: { status }, events, overdue }: Evidence): Verdict | undefined {
  const words = status.conditions.find(({ reason }) => reason === "Unschedulable")?.message;
  if (words === undefined) return undefined;
  const said = (reasons: readonly string[]): boolean => events.some(({ reason = "" }) => reasons.includes(reason));
  const hopeful = status.nominatedNodeName || said(NODE_IS_COMING) || !(overdue || said(["NotTriggerScaleUp"]));
  if (hopeful) return { progress: `Waiting for a node: ${words}` };
  const remedy = "Ask for fewer cpus or less memoryMb, check options.pod, or add a node.";
  return failing("LIMIT_EXCEEDED", `no node has room for it: ${words}`, remedy, true);
}

function judgeEvents({ events }: Evidence): Verdict {
  const lacking = events.find(({ message }) =>
    /no runtime for ".*" is configured|failed to find runtime handler/.test(message),
  );
  if (lacking) return failing("UNSUPPORTED", lacking.message, "Use a runtimeClass whose handler the nodes have.");
  const latest = events.findLast(({ type, reason }) => type === "Warning" || reason === "Pulling");
  return { progress: latest?.message ?? STARTING };
}

function failing(code: ErrorCode, words: string, remedy: string, retryable = false): Verdict {
  const message = `The pod cannot start: ${words.replace(/[.\s]+$/, "")}. ${remedy}`;
  return { failure: new SandboxError(code, message, { effect: "none", retryable, cause: new Error(words) }) };
}
