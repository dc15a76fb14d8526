import { Socket } from "node:net";
import type { Duplex } from "node:stream";

/** Joins two half-open sockets. An orderly end passes through as one, and a failure cuts the other side at once. */
export function splice(left: Duplex, right: Duplex): void {
  for (const [from, to] of [
    [left, right],
    [right, left],
  ] as const) {
    from.pipe(to);
    // What had come before an orderly end is still delivered.
    const onLoss = (): void => (from.readableEnded ? void to.end(() => to.destroy()) : cut(to));
    from.on("error", onLoss).on("close", () => (from.readableEnded && from.writableFinished) || onLoss());
    if (from.destroyed) cut(to);
  }
}

/** A plain close would pass a cut stream off as a whole one. Only TCP can say more. */
function cut(stream: Duplex): void {
  const isTcp = stream instanceof Socket && stream.remotePort !== undefined && !("encrypted" in stream);
  if (isTcp && !stream.destroyed && !stream.writableEnded) stream.resetAndDestroy();
  else stream.destroy();
}
