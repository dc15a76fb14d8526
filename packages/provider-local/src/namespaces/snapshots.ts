import { existsSync, mkdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { SandboxError } from "@sandport/core";
import type { SnapshotRecord } from "@sandport/core/driver";
import { newSnapshotId, snapshotIdIn } from "../snapshot-ids.ts";
import type { Host } from "./host.ts";
import { runConfined } from "./launch/run-confined.ts";
import { errnoOf } from "./state/pipes.ts";
import { isEnding } from "./state/records.ts";
import { removeTree } from "./state/remove-tree.ts";
import type { StateFolder } from "./state/state-folder.ts";

/** A snapshot's one folder is named for the format's version, and holds these. */
const FORMATS = {
  "files-v1": ["workspace", "home", "tmp"],
  "files-v2": ["workspace", "home", "tmp", "var-tmp"],
} as const;
const CONTENT = "files-v2";

/** The copy is made in the sandbox's folder and moved when whole, so that one cut short goes with the sandbox. */
export async function takeSnapshot(host: Host, folder: string, scope: string, signal: AbortSignal): Promise<string> {
  const snapshotId = `snap-${newSnapshotId(scope)}`;
  // Under `files`, whose removal copes with any mode. The sandbox sees only its own folders there.
  const scratch = join(folder, "files", snapshotId);
  const draft = join(scratch, "draft");
  try {
    for (const path of [scratch, draft, join(draft, CONTENT)]) mkdirSync(path);
    await copyFiles(
      host,
      { from: join(folder, "files"), to: join(draft, CONTENT), names: FORMATS[CONTENT], scratch },
      signal,
    );
    if (isEnding(folder)) throw new Error("The sandbox ended while its files were copied.");
    mkdirSync(host.state.path("snapshots"), { recursive: true });
    renameSync(draft, host.state.path("snapshots", snapshotId));
    return snapshotId;
  } finally {
    await removeTree(scratch);
  }
}

export async function restoreSnapshot(host: Host, id: string, folder: string, signal: AbortSignal): Promise<void> {
  const format = existsSync(host.state.path("snapshots", id, "files-v1")) ? "files-v1" : CONTENT;
  const from = host.state.path("snapshots", id, format);
  const requireSnapshot = (): void => {
    if (existsSync(from)) return;
    const message = `There is no snapshot ${id} in ${host.state.home}. It was deleted, or made with another home.`;
    throw new SandboxError("NOT_FOUND", message, { effect: "none" });
  };
  requireSnapshot();
  const copy = copyFiles(
    host,
    { from, to: join(folder, "files"), names: FORMATS[format], scratch: join(folder, "restore") },
    signal,
  );
  // A snapshot that was deleted meanwhile may have been copied in part.
  await copy.finally(requireSnapshot);
}

export function listSnapshots(state: StateFolder, scope: string): SnapshotRecord[] {
  return state.list("snapshots").flatMap((id) => {
    const found = snapshotIdIn(id, "snap-", scope) && statSync(state.path("snapshots", id), { throwIfNoEntry: false });
    return found ? { id, createdAt: found.mtime } : [];
  });
}

export async function deleteSnapshot(state: StateFolder, id: string): Promise<void> {
  const doomed = state.path("snapshots", `${id}.deleted`);
  try {
    renameSync(state.path("snapshots", id), doomed);
  } catch (error) {
    if (errnoOf(error) !== "ENOENT") throw error;
  }
  await removeTree(doomed);
}

/**
 * A running sandbox can swap a folder for a link under any copier. So the copy runs in namespaces of its own, where a
 * link leads nowhere, and where it may read folders that the sandbox closed to its own user.
 */
async function copyFiles(
  { launcher }: Host,
  { from, to, names, scratch }: { from: string; to: string; names: readonly string[]; scratch: string },
  signal: AbortSignal,
): Promise<void> {
  const binds = [
    { hostPath: from, path: "/from", readOnly: true },
    { hostPath: to, path: "/to", readOnly: false },
  ];
  const command = ["cp", "-a", ...names.map((name) => `/from/${name}`), "/to/"];
  const { ok, errors } = await runConfined(launcher, { command, binds, scratch }, signal);
  const lines = errors.trimEnd().split("\n");
  // Files come and go in a running sandbox.
  const problem = lines.find((line) => !/^cp: .*(No such file or directory|replaced while being copied)$/.test(line));
  if (ok || problem === undefined) return;
  const errno = problem.includes("No space left") ? "ENOSPC" : undefined;
  const message = `The sandbox's files could not be copied${errno ? ": the host's disk is full" : ""}.`;
  throw new SandboxError("GUEST_REFUSED", message, { effect: "none", errno, cause: problem.slice(0, 500) });
}
