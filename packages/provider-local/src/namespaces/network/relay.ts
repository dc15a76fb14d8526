// Runs inside a sandbox that has ports or egress, and carries bytes between its loopback and the gateway's sockets.
// Nothing trusts it.
import { constants, existsSync, openSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { splice } from "../../gateway/splice.ts";
import { PROXY_PORT } from "../../gateway/variables.ts";
import { RUN_FOLDER } from "../layout/layout.ts";
import { EGRESS_SOCKET, INGRESS_SOCKET, RELAY_PIPE } from "./addresses.ts";

const SPARE_CONNECTIONS = 4;

// Out of the way of `pkill node`.
process.title = "sandport-relay";

function offerSpare(): void {
  const spare = connect({ path: `${RUN_FOLDER}/${INGRESS_SOCKET}`, allowHalfOpen: true });
  const retry = (): void => void setTimeout(offerSpare, 100);
  const readPort = (): void => {
    const header: Buffer | null = spare.read(2);
    if (header?.length !== 2) return;
    spare.off("readable", readPort).off("close", retry);
    offerSpare();
    deliver(spare, header.readUInt16BE(), ["127.0.0.1", "::1"]);
  };
  spare.on("readable", readPort).on("close", retry);
  spare.on("error", () => {});
}

function deliver(visitor: Socket, port: number, [host, ...otherHosts]: string[]): void {
  if (!host) return void visitor.destroy();
  const tryNext = (): void => deliver(visitor, port, otherHosts);
  const server = connect({ host, port, allowHalfOpen: true, noDelay: true }, () => {
    server.off("error", tryNext);
    splice(visitor, server);
  });
  server.once("error", tryNext);
}

for (let count = 0; count < SPARE_CONNECTIONS; count++) offerSpare();

function ready(): void {
  openSync(`${RUN_FOLDER}/${RELAY_PIPE}`, constants.O_RDONLY | constants.O_NONBLOCK);
  console.log("ready");
}

const egress = `${RUN_FOLDER}/${EGRESS_SOCKET}`;
if (existsSync(egress)) {
  createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    splice(client, connect({ path: egress, allowHalfOpen: true }));
  }).listen(PROXY_PORT, "127.0.0.1", ready);
} else ready();

// The gateway holds the other end.
process.stdin.on("end", () => process.exit()).resume();
