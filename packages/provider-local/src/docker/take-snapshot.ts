import type { DriverContext } from "@sandport/core/driver";
import { unsupported } from "@sandport/core/internal";
import { newSnapshotId } from "../snapshot-ids.ts";
import type { Containers } from "./containers.ts";
import { cannotPause } from "./engine/errors.ts";
import { imageCommand } from "./images/inspect.ts";
import { commitSnapshot } from "./images/snapshots.ts";

/** Commits a container, paused if the engine can pause it, and says what the snapshot may lack. */
export async function takeSnapshot(
  containers: Containers,
  id: string,
  context: DriverContext,
  signal: AbortSignal,
): Promise<string> {
  const { engine } = containers;
  const warn = (message: string): void =>
    context.emit({ type: "warning", operation: "snapshot", sandboxId: id, message });
  const container = await context.read("get", (attempt) => containers.require(id, attempt), signal);
  if (container.HostConfig.Runtime === "runsc") {
    throw unsupported(
      "This engine's default runtime is runsc, under which a snapshot would miss what the sandbox wrote. " +
        "Copy the files out with `files.download`.",
    );
  }
  for (const { Type, Destination } of container.Mounts ?? []) {
    if (Type === "volume") warn(`The snapshot leaves out ${Destination}, a VOLUME of the image.`);
  }
  // Podman fails this read when a related image is deleted meanwhile.
  const command = await context.read("image", (attempt) => imageCommand(engine, container.Image, attempt), signal);
  const tag = newSnapshotId(context.scope);
  try {
    return await commitSnapshot(engine, container, { tag, command, pause: true }, signal);
  } catch (error) {
    if (!cannotPause(error)) throw error;
  }
  warn("This engine cannot pause a container, so a file that is written during the snapshot may be torn in it.");
  return commitSnapshot(engine, container, { tag, command, pause: false }, signal);
}
