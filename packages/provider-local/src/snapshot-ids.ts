// A stored format: a snapshot's id starts with a hash of its scope, so that a listing needs nothing but names.
import { createHash, randomBytes } from "node:crypto";

const scopeHash = (scope: string): string => createHash("sha256").update(scope).digest("hex").slice(0, 12);

/** 32 hex digits. */
export function newSnapshotId(scope: string): string {
  return scopeHash(scope) + randomBytes(10).toString("hex");
}

/** The id in `name`, if that is `prefix` and then the id of a snapshot of this scope. */
export function snapshotIdIn(name: string, prefix: string, scope: string): string | undefined {
  const id = name.slice(prefix.length);
  return name.startsWith(prefix + scopeHash(scope)) && /^[0-9a-f]{32}$/.test(id) ? id : undefined;
}
