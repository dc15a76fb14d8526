import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

type Answer = readonly [status: number, body: unknown, headers?: Record<string, string>];

export const EMPTY_LIST: Answer = [200, { kind: "JobList", metadata: {}, items: [] }];

export interface ScriptedApi {
  readonly server: Server;
  readonly url: string;
  readonly requests: IncomingMessage[];
  answer(request: IncomingMessage): Answer;
  /** Writes a file in a folder of the test's own, and gives its path. */
  file(name: string, content: string | object): Promise<string>;
  /** The content of a kubeconfig that leads here. */
  config(user: object, name?: string): object;
}

/** Answers what a test tells it to, for the turns that a real API server does not take on demand. */
export async function scriptedApi(): Promise<ScriptedApi> {
  const folder = await mkdtemp(join(tmpdir(), "sandport-kubeconfig-"));
  const server = createServer((request, response) => {
    api.requests.push(request);
    const [status, body, headers] = api.answer(request);
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await rm(folder, { recursive: true });
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const api: ScriptedApi = {
    server,
    url,
    requests: [],
    answer: () => EMPTY_LIST,
    async file(name, content) {
      const path = join(folder, name);
      await writeFile(path, typeof content === "string" ? content : JSON.stringify(content), { mode: 0o700 });
      return path;
    },
    config: (user, name = "test") => ({
      "current-context": name,
      contexts: [{ name, context: { cluster: "cluster", user: name, namespace: name } }],
      clusters: [{ name: "cluster", cluster: { server: url, "insecure-skip-tls-verify": true } }],
      users: [{ name, user }],
    }),
  };
  return api;
}
