import { unsupported } from "@sandport/core/internal";
import type { Container } from "./containers.ts";
import type { Engine } from "./engine/engine.ts";
import { cannotPause } from "./engine/errors.ts";
import { commitSnapshot } from "./images/snapshots.ts";

/** Commits a container, paused if the engine can pause it, and says what the snapshot may lack. */
export async function takeSnapshot(
  engine: Engine,
  container: Container,
  tag: string,
  warn: (message: string) => void,
  signal: AbortSignal,
): Promise<string> {
  if (container.HostConfig.Runtime === "runsc") {
    throw unsupported(
      "This engine's default runtime is runsc, under which a snapshot would miss what the sandbox wrote. " +
        "Copy the files out with `files.download`.",
    );
  }
  for (const { Type, Destination } of container.Mounts ?? []) {
    if (Type === "volume") warn(`The snapshot leaves out ${Destination}, a VOLUME of the image.`);
  }
  try {
    return await commitSnapshot(engine, container, { tag, pause: true }, signal);
  } catch (error) {
    if (!cannotPause(error)) throw error;
  }
  warn("This engine cannot pause a container, so a file that is written during the snapshot may be torn in it.");
  return commitSnapshot(engine, container, { tag, pause: false }, signal);
}
