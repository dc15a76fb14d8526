import type { Duplex } from "node:stream";
import { connect } from "node:tls";
import type { Emulator } from "@sandport/emulators";
import { startEmulator } from "@sandport/emulators/internal";
import { Pool } from "undici";
import { API_SERVER, clusterAuthority } from "./cluster.ts";

const OPERATIONS = [
  ["dry-run", "POST", /\/pods\?dryRun/],
  ["create", "POST", /\/jobs$/],
  ["boot", "POST", /\/pods$/],
  ["patch", "PATCH", /\/jobs\//],
  ["get-job", "GET", /\/jobs\//],
  ["get-pod", "GET", /\/pods\//],
  ["list", "GET", /\/(jobs|pods)\?/],
  ["delete-job", "DELETE", /\/jobs\//],
  ["delete-pod", "DELETE", /\/pods\//],
  ["other", undefined, /./],
] as const;

/** What becomes of one chunk of an exec's connection, its handshake included. All but "pass" then reset it. */
export type Fate = "pass" | "drop" | "half" | "last";

export interface Relay extends Emulator<{ server: string }> {
  /** How many execs were asked for. */
  execs: number;
  fateOfChunk(): Fate;
}

/** A faulty proxy in front of the real API server. Its clients speak plain HTTP, and bring their own token. */
export async function startRelay(): Promise<Relay> {
  const ca = await clusterAuthority();
  const pool = new Pool(`https://${API_SERVER.host}:${API_SERVER.port}`, { connect: { ca } });
  const sockets = new Set<Duplex>();
  const streams: Pick<Relay, "execs" | "fateOfChunk"> = { execs: 0, fateOfChunk: () => "pass" };

  async function passOn({ request }: { request: Request }): Promise<Response> {
    const { pathname, search } = new URL(request.url);
    const {
      statusCode: status,
      headers,
      body,
    } = await pool.request({
      method: request.method,
      path: pathname + search,
      headers: [...request.headers].filter(([name]) => /^(authorization|content-type)$/.test(name)).flat(),
      body: (await request.text()) || null,
    });
    return new Response(await body.text(), { status, headers: { "content-type": String(headers["content-type"]) } });
  }

  function carry(from: Duplex, to: Duplex, chunk: Buffer): void {
    const fate = streams.fateOfChunk();
    if (fate === "pass") return void to.write(chunk);
    to.end(chunk.subarray(0, { drop: 0, half: chunk.length >> 1, last: chunk.length }[fate]));
    from.destroy();
  }

  function join(from: Duplex, to: Duplex): void {
    sockets.add(from);
    from.on("data", (chunk: Buffer) => carry(from, to, chunk)).on("error", () => {});
    from.on("end", () => from.destroy());
    from.on("close", () => sockets.delete(from) && to.end(() => to.destroy()));
  }

  const emulator = await startEmulator({
    routes: ({ http }) =>
      OPERATIONS.map(([operation, method, url]) => ({
        operation,
        handler: http.all(
          ({ request }) => request.method === (method ?? request.method) && url.test(request.url),
          passOn,
        ),
      })),
    refusal: (code) =>
      Response.json({ kind: "Status", status: "Failure", message: "injected", code }, { status: code }),
    options: (server) => ({ server }),
    upgrade({ url, headers }, client) {
      streams.execs++;
      const server = connect({ ...API_SERVER, ca }).setNoDelay();
      const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
      join(client, server);
      join(server, client);
      carry(client, server, Buffer.from(`GET ${url} HTTP/1.1\r\n${lines.join("")}\r\n`));
    },
    sandboxIds: () => [],
    replace: () => Promise.reject(new Error("A cluster replaces no pod.")),
    async close() {
      for (const socket of sockets) socket.destroy();
      await pool.destroy();
    },
  });
  return Object.assign(streams, emulator);
}
