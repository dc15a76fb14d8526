import type { SandboxError } from "@sandport/core";
import type { ExtendRequest } from "@sandport/core/driver";
import { unsupported } from "@sandport/core/internal";

/** Times are in milliseconds since 1970. */
export interface Term {
  readonly createdAt: number;
  readonly expiresAt: number;
  /** The life that the create allowed for. */
  readonly maxTtlMs: number;
}

/**
 * Has `store` add a later deadline, if the request asks for one, and gives the one that then holds. Deadlines are only
 * added and the latest counts, so racing calls need no lock. Undefined when the old one passed first.
 */
export async function moveDeadline(
  { createdAt, expiresAt, maxTtlMs }: Term,
  request: ExtendRequest,
  store: (deadline: number) => unknown,
): Promise<Date | undefined> {
  const deadline = Math.min(Date.now() + request.ttlMs, createdAt + Math.min(maxTtlMs, request.maxTtlMs));
  if (deadline > expiresAt) await store(deadline);
  // A timer that is due may have looked just before the store.
  return Date.now() < expiresAt ? new Date(Math.max(deadline, expiresAt)) : undefined;
}

export function fixedLifetimeError(id: string): SandboxError {
  return unsupported(
    `Sandbox ${id} was made by an older release of sandport, which fixed its lifetime. Move the work to a new one with create({ from: sandbox }).`,
  );
}
