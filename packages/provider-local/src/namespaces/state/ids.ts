// A stored format: ns-<random>-<mark of the home>. The ids of 0.1.0 have no mark.
import { createHash, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { SandboxError } from "@sandport/core";
import type { StateFolder } from "./state-folder.ts";

const MARKED_ID = /^ns-[0-9a-f]{20}-([0-9a-f]{6})$/;

export function newSandboxId(state: StateFolder): string {
  return `ns-${randomBytes(10).toString("hex")}-${markOf(state)}`;
}

/** A sandbox of another home is not in this one either, and must not be reported as gone. */
export function requireSameHome(state: StateFolder, id: string): void {
  const mark = MARKED_ID.exec(id)?.[1];
  // One home can have two paths, as in a container that mounts it.
  if (!mark || existsSync(state.path("sandboxes", id)) || mark === markOf(state)) return;
  const message =
    `Sandbox ${id} was made with another home than ${state.home}. ` +
    "Set options.home or SANDPORT_HOME to the one that its creator had.";
  throw new SandboxError("PROVIDER_MISMATCH", message, { effect: "none", sandboxId: id });
}

function markOf(state: StateFolder): string {
  return createHash("sha256").update(state.realHome()).digest("hex").slice(0, 6);
}
