// An engine may accept a limit and drop it without a word, so what it recorded is held against what was asked.
import type { SandboxError } from "@sandport/core";
import type { SandboxSpec } from "@sandport/core/driver";
import { unsupported } from "@sandport/core/internal";
import type { Labels } from "../images/labels.ts";
import type { Container } from "./containers.ts";
import { isOnBridge } from "./network.ts";

export const PROCESS_LIMIT = 4096;

/** The limits that a container was asked for, by their options' names. A stored format. */
const ASKED_LABEL = "sandport.v1.limits";

interface Limit {
  readonly name: string;
  asked(spec: SandboxSpec): boolean;
  holds(granted: Container["HostConfig"]): boolean;
}

const limits: readonly Limit[] = [
  { name: "cpus", asked: ({ cpus }) => !!cpus, holds: ({ NanoCpus, CpuQuota }) => isSet(NanoCpus) || isSet(CpuQuota) },
  { name: "memoryMb", asked: ({ memoryMb }) => !!memoryMb, holds: ({ Memory }) => isSet(Memory) },
  { name: "egress", asked: (spec) => !isOnBridge(spec), holds: ({ NetworkMode }) => NetworkMode === "none" },
];

/** Engines write "no limit" as null, 0 or -1. */
function isSet(limit: number | null | undefined): boolean {
  return (limit ?? 0) > 0;
}

export function limitsLabel(spec: SandboxSpec): Labels {
  return { [ASKED_LABEL]: limits.flatMap(({ name, asked }) => (asked(spec) ? [name] : [])).join(",") };
}

export function confirmLimits({ Config, HostConfig }: Container): void {
  const asked = Config.Labels?.[ASKED_LABEL]?.split(",") ?? [];
  const dropped = limits.find(({ name, holds }) => asked.includes(name) && !holds(HostConfig));
  if (dropped?.name === "egress") {
    throw unsupported("The Docker engine gave the container a network, though egress is denied. Use another engine.");
  }
  if (dropped) throw unenforced("The Docker engine", dropped.name);
}

export function hasProcessLimit({ HostConfig }: Container): boolean {
  return isSet(HostConfig.PidsLimit);
}

export function unenforced(
  subject: string,
  option: string,
  remedy = "delegate that cgroup controller to the engine",
): SandboxError {
  return unsupported(`${subject} cannot enforce ${option}. Leave it out, or ${remedy}.`);
}
