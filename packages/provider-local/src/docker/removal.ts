import type { Containers } from "./containers.ts";
import { releaseSnapshot } from "./images/snapshots.ts";

/** Removes a sandbox's container with its volumes, and a deleted snapshot that only it still used. */
export async function removeSandbox(containers: Containers, id: string, signal: AbortSignal): Promise<void> {
  const { engine, runtime } = containers;
  const container = await containers.inspect(id, signal);
  if (!container) return;
  // A paused runsc takes no signal, and the engine would wait ten seconds before it used force.
  if (runtime === "gvisor" && container.State.Status === "paused") {
    await containers.setPaused(id, false, signal).catch(() => {});
  }
  const path = `/containers/${id}`;
  const { status } = await engine.call(
    { operation: "delete", method: "DELETE", path, query: { force: "1", v: "1" }, accept: [404, 409] },
    signal,
  );
  // Another removal is under way, and the name is not free until it is over.
  if (status === 409) {
    await engine.call(
      { operation: "wait", method: "POST", path: `${path}/wait`, query: { condition: "removed" }, accept: [404] },
      signal,
    );
  }
  await releaseSnapshot(engine, container, signal);
}
