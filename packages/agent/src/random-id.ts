import { closeSync, openSync, readSync } from "node:fs";

/**
 * Shaped like a UUID. It comes straight from the kernel, because machines that were restored from one memory snapshot
 * share the state of Node's own generator. For the same reason, nothing may call this while the agent starts.
 */
export function randomId(): string {
  const bytes = Buffer.alloc(16);
  const source = openSync("/dev/urandom", "r");
  try {
    readSync(source, bytes);
  } finally {
    closeSync(source);
  }
  return bytes.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}
