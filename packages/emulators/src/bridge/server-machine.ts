import { Agent, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { agentEntrypoint, agentProgram } from "@sandport/agent";
import type { Sandbox } from "@sandport/core";
import type { MachinePlan, Machines } from "./machines.ts";

export const SERVER_PORT = 8080;
/** Stands for a file of the image: housekeeping does not reach it, and it takes up none of the disk. */
const PROGRAM_FILE = "/dev/shm/.emulated-server.cjs";
/** Not as a job: the backing would end that if a command killed the shells that supervise it. */
const START_DETACHED = `cat >"$0" || exit
setsid "$@" >"$0.log" 2>&1 &
until grep -qs listening "$0.log" || ! kill -0 "$!"; do sleep 0.02; done
cat "$0.log"`;
/** The clouds' own servers are not Node programs, so `pkill node` must not find their stand-ins. */
const STAND_IN = { argv: ["node", "--title=emulated-cloud", PROGRAM_FILE], env: {} };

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

export interface ServerPlan extends MachinePlan {
  /** Default SERVER_PORT. */
  readonly port?: number | undefined;
  /** CommonJS that runs in the server's process, before the server. */
  readonly preload?: string | undefined;
}

/**
 * `program` is CommonJS that listens on the plan's port and then prints "listening". The backing must have Node. The
 * agent starts through its image's entrypoint, though not as PID 1, so the kernel does not shield that from signals.
 */
export async function bootServer(machines: Machines, program: string, plan: ServerPlan): Promise<ServerMachine> {
  const { port: guestPort = SERVER_PORT, preload = "", ...machine } = plan;
  const sandbox = await machines.boot({ ...machine, ports: [guestPort] });
  try {
    const { argv, env } = program === agentProgram ? agentEntrypoint(PROGRAM_FILE) : STAND_IN;
    const { stdout } = await sandbox.run(["sh", "-c", START_DETACHED, PROGRAM_FILE, ...argv], {
      stdin: `"use strict"; (() => {${preload}})();\n${program}`,
      env: { ...env, SANDPORT_AGENT_ROOT: sandbox.workdir },
    });
    if (!stdout.includes("listening")) throw new Error(`The machine's server did not start: ${stdout}`);
    const { host, port } = await sandbox.port(guestPort);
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
