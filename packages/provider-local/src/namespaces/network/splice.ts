import type { Duplex } from "node:stream";

/** Joins two half-open sockets. An orderly end passes through as one, and a failure closes the other side at once. */
export function splice(left: Duplex, right: Duplex): void {
  for (const [from, to] of [
    [left, right],
    [right, left],
  ] as const) {
    from.pipe(to);
    from.on("error", () => to.destroy());
    from.on("close", () => from.readableEnded || to.destroy());
    if (from.destroyed) to.destroy();
  }
}
