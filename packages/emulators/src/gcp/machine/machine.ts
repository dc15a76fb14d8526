import { Agent, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { agentProgram } from "@sandport/agent";
import { type PortAddress, type Sandbox, type SandboxProvider, supports } from "@sandport/core";
import { unsupported } from "@sandport/core/internal";
import shellServer from "../../generated/gcp-shell-server.ts";
import type { ContainerAnswer } from "../switches.ts";

export const SERVER_PORT = 8080;

/** A real local sandbox with an HTTP server in it. */
export interface Machine {
  /** Undefined if the server cannot be reached. */
  post(path: string, body: Buffer): Promise<ContainerAnswer | undefined>;
  snapshot(): Promise<string>;
  end(): Promise<void>;
}

const PROGRAMS = { shell: shellServer, agent: agentProgram };
const PROGRAM_PATH = "/tmp/.emulator-server.cjs";

/** The emulator ends a machine on time. This much later, the backing does, in case the emulator has died. */
const SPARE_LIFE_MS = 60_000;

export class Machines {
  readonly #backing: SandboxProvider<"ports">;
  readonly #boxes = new Set<Promise<Sandbox<"ports">>>();
  readonly #snapshots = new Set<Promise<string>>();

  constructor(backing: SandboxProvider) {
    if (!supports(backing, "ports"))
      throw unsupported(`options.backing needs ports, which ${backing.name} lacks. Use local().`);
    this.#backing = backing;
  }

  async start(server: keyof typeof PROGRAMS, endsAt: Date, snapshot: string | undefined): Promise<Machine> {
    const backing = this.#backing as SandboxProvider<"ports" | "snapshots" | "endWithProcess">;
    const making = backing.create({
      ports: [SERVER_PORT],
      ttlMs: Math.min(Math.max(endsAt.getTime() - Date.now(), 0) + SPARE_LIFE_MS, backing.traits.maxTtlMs),
      snapshot,
      endWithProcess: backing.capabilities.endWithProcess || undefined,
    });
    this.#boxes.add(making);
    const end = async (): Promise<void> => {
      await making.then((box) => box.terminate()).catch(() => {});
      this.#boxes.delete(making);
    };
    try {
      const box = await making;
      const address = await serve(box, PROGRAMS[server]);
      const connections = new Agent({ keepAlive: true });
      return {
        post: (path, body) => post(address, connections, path, body),
        snapshot: () => this.#keep(box.snapshot()),
        end: () => end().finally(() => connections.destroy()),
      };
    } catch (error) {
      await end();
      throw error;
    }
  }

  async deleteSnapshot(snapshot: string): Promise<undefined> {
    if (supports(this.#backing, "snapshots")) await this.#backing.deleteSnapshot(snapshot);
    return undefined;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#boxes].map(async (box) => (await box).terminate()));
    await Promise.allSettled([...this.#snapshots].map(async (snapshot) => this.deleteSnapshot(await snapshot)));
  }

  #keep(snapshot: Promise<string>): Promise<string> {
    this.#snapshots.add(snapshot);
    return snapshot;
  }
}

async function serve(box: Sandbox<"ports">, program: string): Promise<PortAddress> {
  await box.files.write(PROGRAM_PATH, program);
  const server = await box.start(["node", PROGRAM_PATH], { env: { SANDPORT_AGENT_ROOT: box.workdir } });
  await server.waitFor({ log: "listening" });
  return box.port(SERVER_PORT);
}

function post(
  { host, port }: PortAddress,
  agent: Agent,
  path: string,
  body: Buffer,
): Promise<ContainerAnswer | undefined> {
  return new Promise<ContainerAnswer>((resolve, reject) => {
    const headers = { "content-type": "application/json" };
    request({ host, port, path, method: "POST", headers, agent }, (response) => {
      buffer(response).then((answer) => resolve({ status: response.statusCode ?? 500, body: answer }), reject);
    })
      .on("error", reject)
      .end(body);
  }).catch(() => undefined);
}
