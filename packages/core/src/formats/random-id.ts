import { randomUUID } from "node:crypto";

/** 20 hex digits. Node keeps a pool of randomness for UUIDs, which makes this cheaper than `randomBytes`. */
export function randomId(): string {
  const uuid = randomUUID();
  return uuid.slice(0, 8) + uuid.slice(24);
}
