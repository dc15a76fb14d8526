import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { PortForward } from "../api/sandbox.ts";
import { messageOf, SandboxError } from "../api/sandbox-error.ts";
import type { CommandHost } from "../commands/host.ts";
import type { Connection } from "./connection.ts";
import type { Tunnel } from "./tunnel.ts";

const LOOPBACK = "127.0.0.1";

export interface ForwardRequest {
  readonly guestPort: number;
  /** 0 for any that is free. */
  readonly hostPort: number;
  onClose(): void;
}

export async function listenAndForward(
  { context, sandboxId }: CommandHost,
  tunnel: Tunnel,
  { guestPort, hostPort, onClose }: ForwardRequest,
): Promise<PortForward> {
  const open = new Map<Socket, Connection>();
  const warn = ({ message }: Error): void =>
    context.emit({ type: "warning", operation: "forward", message, sandboxId });
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    const connection = tunnel.connect(guestPort, { halfOpen: true });
    open.set(socket, connection);
    void Promise.all([socket, connection].map(closed)).then(() => open.delete(socket));
    join(socket, connection.on("error", warn));
  });
  const port = await listen(server, hostPort);
  server.on("error", warn);

  async function close(): Promise<void> {
    onClose();
    server.close();
    for (const [socket, connection] of open) {
      if (connection.readableEnded) socket.destroy();
      connection.destroy();
    }
    await tunnel.stopIfIdle();
  }
  return { host: LOOPBACK, port, url: `http://${LOOPBACK}:${port}`, close, [Symbol.asyncDispose]: close };
}

function closed(stream: Duplex): Promise<void> {
  return new Promise((resolve) => stream.on("close", resolve));
}

function join(socket: Socket, connection: Connection): void {
  socket.pipe(connection).pipe(socket);
  socket.on("error", () => connection.destroy());
  connection.on("close", () => {
    // A plain close would pass a cut stream off as a whole one.
    if (!connection.readableEnded) socket.resetAndDestroy();
    else if (!connection.writableFinished) socket.destroySoon();
  });
}

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, LOOPBACK), "listening");
    return (server.address() as AddressInfo).port;
  } catch (cause) {
    const { code: errno } = cause as NodeJS.ErrnoException;
    const message = `Cannot listen on this host: ${messageOf(cause)}. Give another hostPort, or none for a free one.`;
    throw new SandboxError(errno === "EADDRINUSE" ? "CONFLICT" : "ACCESS_DENIED", message, {
      effect: "none",
      errno,
      cause,
    });
  }
}
