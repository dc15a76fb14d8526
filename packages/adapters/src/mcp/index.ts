import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Sandbox } from "@sandport/core";
import { describeSandbox } from "../model/description.ts";
import { type CommandLimits, parseLimits } from "../model/limits.ts";
import type { Ports } from "../sandbox/ports.ts";
import { addCodeTool } from "./code-tool.ts";
import { addCommandTools } from "./command-tools.ts";
import { addEditTool } from "./edit-tool.ts";
import { addFileTools } from "./file-tools.ts";
import { LazySandbox } from "./lazy-sandbox.ts";
import { addPortTool } from "./port-tool.ts";
import { toolAdder } from "./tool.ts";

export interface McpOptions {
  version: string;
  /** Called at the first tool call, and again after a sandbox has expired. */
  createSandbox(signal: AbortSignal): Promise<Sandbox>;
  limits: CommandLimits;
  /** Stops the server, as the end of standard input does. */
  signal: AbortSignal;
}

/** Serves on stdio until the client leaves, then ends the sandbox. */
export async function serveMcp({ version, createSandbox, signal, ...options }: McpOptions): Promise<void> {
  const limits = parseLimits(options.limits);
  const sandbox = new LazySandbox(createSandbox, limits.keepAliveMs);
  const portsOf = new Map<Sandbox, Ports>();
  const clientLeft = new Promise<unknown>((resolve) => {
    process.stdin.once("end", resolve).once("close", resolve);
    signal.addEventListener("abort", resolve);
    if (signal.aborted) resolve(undefined);
  });
  const connection = serveStdio(() => {
    const server = new McpServer({ name: "sandport", version }, { instructions: describeSandbox(limits.timeoutMs) });
    const addTool = toolAdder(server, sandbox);
    addCommandTools(addTool, limits);
    addFileTools(addTool, limits);
    addEditTool(addTool);
    addCodeTool(addTool, limits);
    addPortTool(addTool, portsOf);
    return server;
  });
  await clientLeft;
  // A client allows only seconds before it kills the server, so the sandbox does not wait its turn.
  await Promise.all([sandbox.end(), connection.close(), ...[...portsOf.values()].map((ports) => ports.close())]);
}
