import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Agent, Reply } from "../agent.ts";
import { Refusal } from "../refusal.ts";
import { parseRequest } from "../requests.ts";
import { nextPing, type Ping } from "./ping.ts";
import { readBody } from "./read-body.ts";

const MOST_CONNECTIONS = 1024;

export function createAgentServer(agent: Agent): Server {
  let ping: Ping | undefined;

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const route = `${request.method} ${request.url?.split("?")[0]}`;
    if (route === "GET /ping") {
      ping = nextPing(ping, agent.busy);
      return sendReply(response, ping);
    }
    try {
      if (route !== "POST /" && route !== "POST /invocations") {
        throw new Refusal("REQUEST_INVALID", "The routes are POST /, POST /invocations and GET /ping.");
      }
      sendReply(response, await agent.handle(parseRequest(await readBody(request, response)), request.socket));
    } catch (error) {
      const { status, code, message } = Refusal.from(error);
      // AgentCore turns every error status into a 424 and drops the body.
      if (route === "POST /invocations") sendReply(response, { t: "refusal", code, message });
      else send(response, status, "text/plain; charset=utf-8", `${code}: ${message}`);
    }
  }

  // The relay closes idle connections. If the agent did, it would now and then reset one that was just being reused.
  const server = createServer({ keepAliveTimeout: 0, noDelay: true }, serve);
  server.maxConnections = MOST_CONNECTIONS;
  return server;
}

function sendReply(response: ServerResponse, reply: Reply): void {
  if (reply === undefined) response.writeHead(204).end();
  else if (!Array.isArray(reply)) send(response, 200, "application/json", JSON.stringify(reply));
  else send(response, 200, "application/x-ndjson", reply.map((frame) => `${JSON.stringify(frame)}\n`).join(""));
}

function send(response: ServerResponse, status: number, type: string, body: string): void {
  response.writeHead(status, { "content-type": type, "content-length": Buffer.byteLength(body) }).end(body);
}
