import { connect } from "node:net";
import type { Duplex } from "node:stream";
import type { Emulator } from "@sandport/emulators";
import { startEmulator } from "@sandport/emulators/internal";
import { Pool } from "undici";

const operations = [
  ["create", "post", /\/containers\/create$/],
  ["start", "post", /\/containers\/\w+\/start$/],
  ["list", "get", /\/containers\/json$/],
  ["get", "get", /\/containers\/\w+\/json$/],
  ["exec", "post", /\/exec$/],
  ["pause", "post", /\/pause$/],
  ["resume", "post", /\/unpause$/],
  ["snapshot", "post", /\/commit$/],
  ["delete", "delete", /\/containers\/\w+$/],
  ["image", "get", /\/images\/.+\/json$/],
  ["deleteImage", "delete", /\/images\//],
  ["other", "all", /./],
] as const;

export type EngineRelay = Emulator<{ host: string }> & { dropAttached(): void };

/**
 * msw handlers that pass each request on to a real engine, so that faults can be put in between.
 * `rewrite` changes what the engine is asked for.
 */
export async function startEngineRelay(host: string, rewrite = (body: string): string => body): Promise<EngineRelay> {
  const socketPath = host.replace("unix://", "");
  const pool = new Pool("http://docker", { socketPath });
  const attached = new Set<Duplex>();
  const dropAttached = (): void => {
    for (const socket of attached) socket.destroy();
  };

  async function passOn({ request }: { request: Request }): Promise<Response> {
    const { pathname, search } = new URL(request.url);
    const { statusCode: status, body } = await pool.request({
      method: request.method,
      path: pathname + search,
      headers: { "content-type": "application/json" },
      body: rewrite(await request.text()) || null,
      signal: request.signal,
    });
    if (status !== 204 && status !== 304) return new Response(ReadableStream.from(body), { status });
    await body.dump();
    return new Response(null, { status });
  }

  const emulator = await startEmulator({
    routes: ({ http }) =>
      operations.map(([operation, method, path]) => ({ operation, handler: http[method](path, passOn) })),
    refusal: (status) => Response.json({ message: "injected" }, { status }),
    options: (url) => ({ host: url.replace("http:", "tcp:") }),
    upgrade({ url, headers }, client, head) {
      const engine = connect(socketPath);
      const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
      engine.write(`POST ${url} HTTP/1.1\r\n${lines.join("")}\r\n${head}`);
      attached.add(client);
      client.pipe(engine).pipe(client);
      client.on("error", () => {}).on("close", () => attached.delete(client) && engine.destroy());
      engine.on("error", () => client.destroy());
    },
    sandboxIds: () => [],
    replace: () => Promise.reject(new Error("An engine replaces no container.")),
    async close() {
      dropAttached();
      await pool.destroy();
    },
  });
  return Object.assign(emulator, { dropAttached });
}
