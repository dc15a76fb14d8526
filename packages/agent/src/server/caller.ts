import { readdirSync, readlinkSync } from "node:fs";
import type { Socket } from "node:net";
import { isAmong, listProcesses, type Processes, readProc } from "../commands/end-processes.ts";

export type Connection = Pick<Socket, "localPort" | "remotePort">;

/** Whether one of these processes holds the other end. A relay may use the loopback too, so the address cannot tell. */
export function comesFrom({ localPort, remotePort }: Connection, processes: Processes): boolean {
  if (localPort === undefined || remotePort === undefined) return true;
  const portOf = (address = ""): number => Number.parseInt(address.slice(-4), 16);
  const inodes = ["net/tcp", "net/tcp6"]
    .flatMap((table) => readProc(process.pid, table).split("\n"))
    .map((line) => line.trim().split(/\s+/))
    .filter(([, own, peer]) => portOf(own) === remotePort && portOf(peer) === localPort)
    .map((fields) => fields[9]);
  if (inodes.length === 0) return false;
  // A caller that has hung up leaves no inode, and is no relay.
  if (inodes.every((inode) => inode === "0")) return true;
  const sockets = inodes.map((inode) => `socket:[${inode}]`);
  return listProcesses().some((pid) => isAmong(pid, processes) && holdsAny(pid, sockets));
}

function holdsAny(pid: number, sockets: readonly string[]): boolean {
  const folder = `/proc/${pid}/fd`;
  const descriptors = unlessGone(() => readdirSync(folder)) ?? [];
  return descriptors.some((fd) => sockets.includes(unlessGone(() => readlinkSync(`${folder}/${fd}`)) ?? ""));
}

function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
