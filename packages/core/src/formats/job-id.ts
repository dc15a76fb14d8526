import { createHash } from "node:crypto";
import { randomId } from "./random-id.ts";

// An id's first letter says how it was made. Both forms are stored in live sandboxes.

export function newJobId(idempotencyKey?: string): string {
  if (idempotencyKey === undefined) return `j${randomId()}`;
  return `k${createHash("sha256").update(idempotencyKey, "utf16le").digest("hex").slice(0, 32)}`;
}

export function isKeyed(jobId: string): boolean {
  return /^k[0-9a-f]{32}$/.test(jobId);
}

/** Nobody will use a random id again, so finding that it never started may seal it. */
export function sealWord(jobId: string): 0 | 1 {
  return /^j[0-9a-f]{20}$/.test(jobId) ? 1 : 0;
}
