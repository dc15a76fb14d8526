import { Agent, request } from "node:http";
import { buffer } from "node:stream/consumers";
import type { Sandbox } from "@sandport/core";
import type { MachinePlan, Machines } from "./machines.ts";

export const SERVER_PORT = 8080;

export interface ServerReply {
  readonly status: number;
  readonly type: string;
  readonly body: Buffer;
}

/** A machine with an HTTP server in it, as a cloud's relay sees it. */
export interface ServerMachine {
  readonly sandbox: Sandbox<"snapshots">;
  /** A POST, or with no body a GET. Undefined if the server does not answer. */
  request(path: string, body?: Buffer, signal?: AbortSignal): Promise<ServerReply | undefined>;
  stop(): Promise<void>;
}

/** `program` is CommonJS that listens on SERVER_PORT and then prints "listening". The backing must have Node. */
export async function bootServer(machines: Machines, program: string, plan: MachinePlan): Promise<ServerMachine> {
  const sandbox = await machines.boot({ ...plan, ports: [SERVER_PORT] });
  try {
    const server = await sandbox.start(["node", "-"], {
      stdin: program,
      env: { SANDPORT_AGENT_ROOT: sandbox.workdir },
    });
    await server.waitFor({ log: "listening" });
    const { host, port } = await sandbox.port(SERVER_PORT);
    const agent = new Agent({ keepAlive: true });
    return {
      sandbox,
      request: (path, body, signal) =>
        new Promise<ServerReply>((resolve, reject) => {
          const headers = { "content-type": "application/json" };
          const method = body ? "POST" : "GET";
          const outgoing = request({ host, port, path, method, headers, agent, signal }, (reply) => {
            const head = { status: reply.statusCode ?? 500, type: reply.headers["content-type"] ?? "" };
            buffer(reply).then((bytes) => resolve({ ...head, body: bytes }), reject);
          });
          outgoing.on("error", reject).end(body);
        }).catch(() => undefined),
      stop: () => machines.release(sandbox).finally(() => agent.destroy()),
    };
  } catch (error) {
    await machines.release(sandbox);
    throw error;
  }
}
