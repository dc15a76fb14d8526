import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { dirname } from "node:path/posix";
import { type Command, type RunOptions, type Sandbox, SandboxError } from "@sandport/core";
import * as z from "zod/mini";
import type { AwsSwitches } from "../switches.ts";

/** Linux's limit on one argument, less the rest of the command line. */
const HANGING_COMMAND_BYTES = 128_000;
const LONGEST_CALL_MS = 15 * 60 * 1000;
const EVENT_CHARACTERS = 1000;

const command = z.object({ command: z.string().check(z.minLength(1)) });
const file = z.object({ path: z.string(), text: z.optional(z.string()), blob: z.optional(z.string()) });

/** The tools that sandport uses. */
export const toolCall = z.discriminatedUnion("name", [
  z.object({ name: z.literal("executeCommand"), arguments: command }),
  z.object({ name: z.literal("startCommandExecution"), arguments: command }),
  z.object({ name: z.literal("writeFiles"), arguments: z.object({ content: z.array(file) }) }),
  z.object({ name: z.literal("readFiles"), arguments: z.object({ paths: z.array(z.string()) }) }),
]);

export interface ToolContext {
  readonly machine: Sandbox;
  readonly switches: AwsSwitches;
  /** Fires when the caller hangs up. */
  readonly signal: AbortSignal;
}

/** Gives the payloads of the `result` events. */
export async function runTool(call: z.infer<typeof toolCall>, context: ToolContext): Promise<object[]> {
  if ("command" in call.arguments && Buffer.byteLength(call.arguments.command) > HANGING_COMMAND_BYTES) {
    if (!context.signal.aborted) await once(context.signal, "abort");
    return [];
  }
  switch (call.name) {
    case "executeCommand":
      return executeCommand(call.arguments.command, context);
    case "startCommandExecution":
      return [await startTask(call.arguments.command, context)];
    case "writeFiles":
      return [await asFileTool("write_files", () => writeFiles(call.arguments.content, context))];
    case "readFiles":
      return [await asFileTool("read_files", () => readFiles(call.arguments.paths, context))];
  }
}

const textBlock = (text: string): object[] => [{ type: "text", text }];

/** util-linux's `script` gives the command a real pseudo-terminal, which merges its streams and turns LF into CRLF. */
function onTerminal(text: string, { shell, setsid }: AwsSwitches): [Command, RunOptions] {
  const options = { env: { SHELL: `/bin/${shell}` }, leftovers: setsid === "ended" ? "end" : "keep" } as const;
  return [["script", "--quiet", "--return", "--command", text, "/dev/null"], options];
}

async function executeCommand(text: string, { machine, switches, signal }: ToolContext): Promise<object[]> {
  const [argv, options] = onTerminal(text, switches);
  const { stdout, exitCode, durationMs } = await machine.run(argv, {
    ...options,
    timeoutMs: LONGEST_CALL_MS,
    maxOutputBytes: 100_000_000,
    signal: switches.hangUp === "is-stopped" ? signal : undefined,
  });
  // A command that runs out of time comes back empty, and not as an error.
  const output = exitCode === null ? "" : stdout.slice(0, switches.outputCap);
  const size = switches.results === "many-events" ? EVENT_CHARACTERS : output.length + 1;
  return Array.from({ length: Math.floor(output.length / size) + 1 }, (_, index) => {
    const piece = output.slice(index * size, (index + 1) * size);
    const streams = exitCode ? { stdout: "", stderr: piece } : { stdout: piece, stderr: "" };
    const structuredContent = { ...streams, exitCode: exitCode ?? 0, executionTime: durationMs / 1000 };
    return { content: textBlock(piece), structuredContent, isError: Boolean(exitCode) };
  });
}

async function startTask(text: string, { machine, switches }: ToolContext): Promise<object> {
  await machine.start(...onTerminal(text, switches));
  return {
    content: textBlock("Successfully started a command execution task"),
    structuredContent: { taskId: randomUUID(), taskStatus: "submitted", stdout: "", stderr: "" },
    isError: false,
  };
}

class ToolFailure extends Error {}

/** A tool's failure is a result, not an exception. */
async function asFileTool(name: string, tool: () => Promise<object[]>): Promise<object> {
  try {
    return { content: await tool(), isError: false };
  } catch (error) {
    if (!(error instanceof ToolFailure || SandboxError.is(error, "GUEST_REFUSED"))) throw error;
    return { content: textBlock(`Error executing tool ${name}: ${error.message}`), isError: true };
  }
}

function relative(path: string): string {
  if (!path.startsWith("/") && !path.split("/").includes("..")) return `./${path}`;
  throw new ToolFailure("Invalid file path: potential path traversal detected");
}

async function writeFiles(files: z.infer<typeof file>[], { machine }: ToolContext): Promise<object[]> {
  for (const { path, text = "", blob } of files) {
    // Sources differ on whether parent folders are made. Code that works without them works either way.
    const parent = dirname(relative(path));
    if (parent !== "." && !(await machine.files.stat(parent))) throw new ToolFailure(`No such directory: ${parent}`);
    await machine.files.write(relative(path), blob === undefined ? text : Buffer.from(blob, "base64"));
  }
  return textBlock(`Successfully wrote all ${files.length} files`);
}

function readFiles(paths: string[], { machine, switches }: ToolContext): Promise<object[]> {
  return Promise.all(
    paths.map(async (path) => {
      const bytes = Buffer.from(
        await machine.files.read(relative(path)).catch((error: unknown) => {
          throw SandboxError.is(error, "FILE_NOT_FOUND") ? new ToolFailure(`File ${path} not found`) : error;
        }),
      );
      const asText = switches.fileReads === "text" && isUtf8(bytes);
      const contents = asText ? { text: bytes.toString() } : { blob: bytes.toString("base64") };
      return { type: "resource", resource: { uri: `file:///${path}`, ...contents } };
    }),
  );
}
