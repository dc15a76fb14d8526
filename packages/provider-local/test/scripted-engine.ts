import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Engine } from "../src/docker/engine/engine.ts";
import { scratchFolder } from "./scratch.ts";

export const version = { ApiVersion: "1.45", MinAPIVersion: "1.24", Os: "linux" };

export async function listen(server: Server, where: { path: string } | { port: number; host: string }): Promise<void> {
  await once(server.listen(where), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
}

/** For engines that cannot be started here. It answers by the last step of the path, and else with 404. */
export async function engineThatSays(answers: Record<string, object>, { podman = false } = {}) {
  const home = scratchFolder();
  const socketPath = join(home, "engine.sock");
  const paths: string[] = [];
  const known: Record<string, object> = { version, ...answers };
  const server = createServer(({ url = "" }, response) => {
    paths.push(url);
    const answer = known[url.replace(/\?.*/, "").split("/").at(-1) ?? ""];
    response.writeHead(answer ? 200 : 404, podman ? { "libpod-api-version": "4.3.1" } : {});
    response.end(JSON.stringify(answer ?? { message: "no such thing" }));
  });
  await listen(server, { path: socketPath });
  return { home, paths, host: `unix://${socketPath}`, engine: new Engine(async () => ({ socketPath })) };
}
