import type { Connection } from "./connections.ts";
import { WeakValues } from "./weak-values.ts";

/** By provider and id, so that two provider objects on one sandbox count it once. */
const byName = new WeakValues<string, Connection>();

const isHeld = ({ handles, terminated }: Connection): boolean => handles > 0 && !terminated;

export function noteHeld(connection: Connection): void {
  const key = `${connection.backend.name} ${connection.id}`;
  const present = byName.get(key);
  if (!present || !isHeld(present)) byName.set(key, connection);
}

/** For a sandbox that has been terminated, through whichever provider object. */
export function noteEnded(providerName: string, id: string): void {
  byName.delete(`${providerName} ${id}`);
}

/** One for each sandbox that this process has a handle on. */
export function heldConnections(): Connection[] {
  return byName.values().filter(isHeld);
}
