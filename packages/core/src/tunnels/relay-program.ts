import nodeRelay from "../generated/port-relay-node.ts";
import pythonRelay from "../generated/port-relay-python.ts";
import shellRelay from "../generated/port-relay-shell.ts";
import { ackBytesOf } from "./frames.ts";

/** A relay, for bash or else sh to run. With `listenPort` it also takes clients inside, and hands them to the host. */
export function relayProgram(
  windowBytes: number,
  listenPort?: number,
): { script: string; env: Record<string, string> } {
  const env = {
    SANDPORT_PYTHON_RELAY: pythonRelay,
    SANDPORT_NODE_RELAY: nodeRelay,
    SANDPORT_WINDOW_BYTES: `${windowBytes}`,
    SANDPORT_ACK_BYTES: `${ackBytesOf(windowBytes)}`,
    ...(listenPort && { SANDPORT_LISTEN_PORT: `${listenPort}`, SANDPORT_SHELL_RELAY: shellRelay }),
  };
  return { script: shellRelay, env };
}
