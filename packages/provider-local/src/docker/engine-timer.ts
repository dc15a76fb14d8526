import * as z from "zod/mini";
import type { Engine } from "./engine/engine.ts";

/**
 * Has the engine kill a running container at its ceiling, for when every timer that can be moved has failed.
 * That is a stop with a harmless signal and all the time left as its grace. The engine goes on with it after we hang
 * up, which we do once it reports the signal.
 */
export async function startEngineTimer(engine: Engine, id: string, ceiling: Date, signal: AbortSignal): Promise<void> {
  // Podman refuses exec in a container that it is stopping.
  if ((await engine.kind(signal)).podman) return;
  const hangUp = new AbortController();
  const until = AbortSignal.any([signal, hangUp.signal]);
  const t = String(Math.max(Math.ceil((ceiling.getTime() - Date.now()) / 1000), 0));
  const filters = JSON.stringify({ container: [id], event: ["kill"] });
  const signals = engine.follow(
    { operation: "events", method: "GET", path: "/events", query: { since: "1", filters } },
    z.object({}),
    until,
  );
  const stopped = engine.call(
    { operation: "expire", method: "POST", path: `/containers/${id}/stop`, query: { t }, accept: [304, 404] },
    until,
  );
  try {
    await Promise.race([signals.next(), stopped]);
  } finally {
    hangUp.abort();
  }
}
