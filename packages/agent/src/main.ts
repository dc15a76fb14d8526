import { existsSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { Agent } from "./agent.ts";
import init from "./generated/init.ts";
import { createAgentServer } from "./server/server.ts";
import { readSettings } from "./settings.ts";

/** Node never reaps a child that it did not start, so where it can, it leaves PID 1 to a shell. */
function stepDownFromInit(): void {
  const { execve } = process as { execve?: (file: string, args: string[], env: NodeJS.ProcessEnv) => never };
  if (process.pid !== 1 || !execve || !existsSync("/bin/sh")) return;
  const self = [...process.execArgv, ...process.argv.slice(1)];
  // An image that starts the agent directly names no stop signal of its own.
  execve("/bin/sh", ["sh", "-c", init, "init", "TERM", ...self], {
    ...process.env,
    SANDPORT_AGENT_NODE: process.execPath,
  });
}

function fail(error: Error): never {
  console.error(`sandport agent: ${error.message}`);
  process.exit(1);
}

try {
  stepDownFromInit();
  // So that `pkill node` and `pgrep -f node` find only what commands have started.
  process.title = "sandport-agent";
  const settings = readSettings(process.env);
  const agent = new Agent(settings);
  // PID 1 gets no default action for a signal.
  for (const signal of ["SIGTERM", "SIGINT"]) {
    process.on(signal, () => {
      agent.cancelCommands();
      process.exit(0);
    });
  }
  const server = createAgentServer(agent).once("error", fail);
  server.listen(settings.port, settings.host, () => {
    console.log(`sandport agent listening on port ${(server.address() as AddressInfo).port}`);
  });
} catch (error) {
  fail(error as Error);
}
