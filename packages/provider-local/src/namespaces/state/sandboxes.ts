import { statSync } from "node:fs";
import { join } from "node:path";
import type { SandboxQuery, SandboxRecord } from "@sandport/core/driver";
import { pause } from "@sandport/core/internal";
import { decodeUserLabels } from "../../user-labels.ts";
import { removeCgroup } from "../cgroups/sandbox-cgroup.ts";
import { holdsName, releaseName } from "./names.ts";
import { hasReader, PipeWriter } from "./pipes.ts";
import { hasStarted, isEnding, readRecord } from "./records.ts";
import { removeTree } from "./remove-tree.ts";
import type { StateFolder } from "./state-folder.ts";

/** A folder without a record is this old before it counts as left over, since its supervisor may only be starting. */
const UNRECORDED_MS = 60_000;
/** An end mostly takes a few milliseconds, and a look at it costs one system call. */
const END_CHECK_MS = 3;

export function hasSupervisor(folder: string): boolean {
  return hasReader(join(folder, "lifeline"));
}

/** Also removes what a dead supervisor left, as after a reboot. */
export async function lookUp(state: StateFolder, id: string, signal: AbortSignal): Promise<SandboxRecord | undefined> {
  const folder = state.path("sandboxes", id);
  // From before the read, so that an extension which is stored meanwhile is not overruled.
  const askedAt = Date.now();
  const record = readRecord(folder);
  if (!hasSupervisor(folder)) {
    const changedAt = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    const leftOver = record === undefined ? Date.now() - changedAt > UNRECORDED_MS : record !== "foreign";
    if (leftOver) await endSandbox(state, id, signal);
    return undefined;
  }
  if (record === "foreign") return { id, state: "unknown" };
  if (!record || (record.nameKey && !holdsName(state, record.nameKey, id))) return undefined;
  // Whoever hears "gone" finds nothing left. The supervisor's timer counts whole seconds, and stops while the machine sleeps.
  if (isEnding(folder) || askedAt >= record.expiresAt) {
    await endSandbox(state, id, signal);
    return undefined;
  }
  return {
    id,
    state: hasStarted(folder) ? "running" : "starting",
    label: record.label,
    createdAt: new Date(record.createdAt),
    expiresAt: new Date(record.expiresAt),
    ports: record.ports,
    labels: decodeUserLabels(record.userLabels),
  };
}

export async function findSandboxes(
  state: StateFolder,
  { nameKey }: SandboxQuery,
  signal: AbortSignal,
): Promise<SandboxRecord[]> {
  const ids = nameKey ? state.list("names", nameKey) : state.list("sandboxes");
  const records = await Promise.all(ids.map((id) => lookUp(state, id, signal)));
  return records.filter((record) => record !== undefined);
}

/** Resolves when the sandbox's processes, files, cgroup and name are gone, and its supervisor with them. */
export async function endSandbox(state: StateFolder, id: string, signal: AbortSignal): Promise<void> {
  const folder = state.path("sandboxes", id);
  const lifeline = PipeWriter.open(join(folder, "lifeline"));
  try {
    while (lifeline && lifeline.send("") !== "unread") await pause(END_CHECK_MS, signal);
  } finally {
    lifeline?.close();
  }
  if (!statSync(folder, { throwIfNoEntry: false })) return;
  const record = readRecord(folder);
  if (typeof record === "object" && record.nameKey) releaseName(state, record.nameKey, id);
  if (typeof record === "object" && record.cgroup) await removeCgroup(record.cgroup, signal);
  await removeTree(folder);
}
