import type { Containers } from "./containers.ts";
import { readDeadlines, removeDeadlines } from "./deadlines.ts";
import { releaseSnapshot } from "./images/snapshots.ts";

/** Removes a sandbox's container with its volumes and extensions, and a deleted snapshot that only it still used. */
export async function removeSandbox(containers: Containers, id: string, signal: AbortSignal): Promise<void> {
  const { engine } = containers;
  const [wasOurs, deadlines] = await Promise.all([
    removeContainer(containers, id, signal),
    readDeadlines(engine, id, signal).catch(() => []),
  ]);
  if (deadlines.length === 0) return;
  // The id may be that of a sandbox of the engine's other runtime.
  const request = { operation: "get", method: "GET", path: `/containers/${id}/json`, accept: [404] } as const;
  if (wasOurs || (await engine.call(request, signal)).status === 404) await removeDeadlines(engine, deadlines, signal);
}

/** Says whether there was one. */
async function removeContainer(containers: Containers, id: string, signal: AbortSignal): Promise<boolean> {
  const { engine, runtime } = containers;
  const container = await containers.inspect(id, signal);
  if (!container) return false;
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
  return true;
}
