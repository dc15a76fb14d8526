import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { splice } from "../../gateway/splice.ts";

/** The sandbox can connect to the socket at will, so what it may make the gateway hold is bounded. */
const MOST_SPARES = 64;
const MOST_CONNECTIONS = 4096;

/** Takes the relay's spare connections, and gives the function that sends a visitor in over one. */
export async function openIngress(socketPath: string): Promise<(visitor: Socket, guestPort: number) => void> {
  const spares = new Set<Socket>();
  const visitors = new Map<Socket, number>();

  function pair(): void {
    for (const [visitor, guestPort] of visitors) {
      const [spare] = spares;
      if (!spare) return;
      spares.delete(spare);
      visitors.delete(visitor);
      spare.write(Uint8Array.of(guestPort >> 8, guestPort & 0xff));
      splice(visitor, spare);
    }
  }

  const relay = createServer({ allowHalfOpen: true }, (spare) => {
    if (spares.size >= MOST_SPARES) return void spare.destroy();
    const drop = (): unknown => spares.delete(spare) && spare.destroy();
    spares.add(spare.on("error", drop).on("end", drop));
    pair();
  });
  relay.maxConnections = MOST_CONNECTIONS;
  await once(relay.listen(socketPath), "listening");

  return (visitor, guestPort) => {
    visitor.on("error", () => visitors.delete(visitor));
    visitors.set(visitor, guestPort);
    pair();
  };
}
