import { type ChildProcessByStdio, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { endProcesses } from "@sandport/agent/end-processes";
import type { AwsSwitches } from "../../switches.ts";
import { imageEnv } from "./image.ts";

const LONGEST_CALL_MS = 15 * 60 * 1000;
const EVENT_CHARACTERS = 1000;
const CALL_TAG = "EMULATED_CALL";
/** The command is an argument of its shell, and not of `script`, which AWS's machines do not run. */
const START_SHELL = 'set -- "$EMULATED_COMMAND"; unset EMULATED_COMMAND; exec "$SHELL" -c "$1"';

/** util-linux's `script` gives the command a real pseudo-terminal, which merges its streams and turns LF into CRLF. */
function onTerminal(command: string, env: NodeJS.ProcessEnv): ChildProcessByStdio<Writable, Readable, null> {
  // Standard input stays open, so a command that reads the terminal waits for ever.
  return spawn("script", ["--quiet", "--return", "--command", START_SHELL, "/dev/null"], {
    env: { ...env, EMULATED_COMMAND: command },
    stdio: ["pipe", "pipe", "ignore"],
  });
}

export async function executeCommand(command: string, switches: AwsSwitches, hungUp: AbortSignal): Promise<object[]> {
  const [tag, startedAt] = [randomUUID(), Date.now()];
  const endAll = (): void => endProcesses({ variable: `${CALL_TAG}=${tag}` });
  const terminal = onTerminal(command, { ...imageEnv(switches), [CALL_TAG]: tag });
  let output = "";
  terminal.stdout.setEncoding("utf8").on("data", (text: string) => {
    output += text.slice(0, switches.outputCap - output.length);
  });
  hungUp.addEventListener("abort", endAll);
  const timer = setTimeout(endAll, LONGEST_CALL_MS);
  const [exitCode] = (await once(terminal, "close").finally(() => clearTimeout(timer))) as [number | null];
  // Closing the terminal has already hung up on the children that stayed in its session.
  if (switches.setsid === "ended") endAll();
  // A command that runs out of time comes back empty, and not as an error.
  if (exitCode === null) output = "";

  const size = switches.results === "many-events" ? EVENT_CHARACTERS : output.length + 1;
  return Array.from({ length: Math.floor(output.length / size) + 1 }, (_, index) => {
    const text = output.slice(index * size, (index + 1) * size);
    const streams = exitCode ? { stdout: "", stderr: text } : { stdout: text, stderr: "" };
    const structuredContent = { ...streams, exitCode: exitCode ?? 0, executionTime: (Date.now() - startedAt) / 1000 };
    return { content: [{ type: "text", text }], structuredContent, isError: Boolean(exitCode) };
  });
}

export async function startTask(command: string, switches: AwsSwitches): Promise<object> {
  const terminal = onTerminal(command, imageEnv(switches));
  await once(terminal, "spawn");
  terminal.stdout.resume();
  return {
    content: [{ type: "text", text: "Successfully started a command execution task" }],
    structuredContent: { taskId: randomUUID(), taskStatus: "submitted", stdout: "", stderr: "" },
    isError: false,
  };
}
