import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";

const MOST_VISITORS = 4096;

/** Listens on the host's loopback for each guest port, and gives the ports that the system picked. */
export async function publishPorts(
  guestPorts: readonly number[],
  onVisitor: (visitor: Socket, guestPort: number) => void,
): Promise<Record<number, number>> {
  const hostPorts: Record<number, number> = {};
  for (const guestPort of guestPorts) {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (visitor) => onVisitor(visitor, guestPort));
    server.maxConnections = MOST_VISITORS;
    await once(server.listen(0, "127.0.0.1"), "listening");
    hostPorts[guestPort] = (server.address() as AddressInfo).port;
  }
  return hostPorts;
}
