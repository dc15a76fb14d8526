// Runs inside a backing sandbox, and stands in for the server behind Code Interpreter's tools. Embedded as a string.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import type { ToolRequest } from "../tool-call.ts";
import { readFiles, writeFiles } from "./file-tools.ts";
import { TOOL_SERVER_PORT } from "./port.ts";
import { executeCommand, startTask } from "./terminal.ts";

async function runTool({ call, switches }: ToolRequest, hungUp: AbortSignal): Promise<object[]> {
  switch (call.name) {
    case "executeCommand":
      return executeCommand(call.arguments.command, switches, hungUp);
    case "startCommandExecution":
      return [await startTask(call.arguments.command, switches)];
    case "writeFiles":
      return [writeFiles(call.arguments.content)];
    case "readFiles":
      return [readFiles(call.arguments.paths, switches)];
  }
}

createServer({ keepAliveTimeout: 0, noDelay: true }, async (request, response) => {
  const caller = new AbortController();
  response.once("close", () => response.writableFinished || caller.abort());
  try {
    const results = await runTool((await json(request)) as ToolRequest, caller.signal);
    response.end(results.map((result) => JSON.stringify(result)).join("\n"));
  } catch (error) {
    response.writeHead(500).end(String(error));
  }
}).listen(TOOL_SERVER_PORT, () => console.log("listening"));
