import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { splice } from "./splice.ts";

/** The sandbox can connect to the socket at will, so what it may make the gateway hold is bounded. */
const MOST_SPARES = 64;
const MOST_CONNECTIONS = 4096;

/** Listens on the host's loopback for each guest port, and gives the ports that the system picked. */
export async function publishPorts(guestPorts: readonly number[], socketPath: string): Promise<Record<number, number>> {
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

  const hostPorts: Record<number, number> = {};
  for (const guestPort of guestPorts) {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (visitor) => {
      visitor.on("error", () => visitors.delete(visitor));
      visitors.set(visitor, guestPort);
      pair();
    });
    server.maxConnections = MOST_CONNECTIONS;
    await once(server.listen(0, "127.0.0.1"), "listening");
    hostPorts[guestPort] = (server.address() as AddressInfo).port;
  }
  return hostPorts;
}
