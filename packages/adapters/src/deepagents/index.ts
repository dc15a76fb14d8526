import { type Sandbox, SandboxError } from "@sandport/core";
import type { ExecuteResponse, SandboxBackendProtocolV2 } from "deepagents";
import { describeFailure } from "../model/failures.ts";
import { type CommandLimits, type Limits, parseLimits } from "../model/limits.ts";
import { bytesToFetch, mergedText } from "../model/output.ts";
import { runForToolCall } from "../model/tool-call.ts";
import { currentCall } from "./current-call.ts";
import { FileTools } from "./file-tools.ts";
import { Liveness } from "./liveness.ts";

export type { CommandLimits };

/** The framework's sandbox backend, with every file tool. */
export type DeepAgentsBackend = SandboxBackendProtocolV2 &
  Required<Pick<SandboxBackendProtocolV2, "delete" | "uploadFiles" | "downloadFiles">> & {
    /** False once the sandbox's lifetime is over, or a call has found it gone. Sends no request. */
    readonly isRunning: boolean;
  };

/**
 * A sandbox as a deepagents `backend`. Ending the sandbox stays with the caller.
 *
 * @example
 * const backend = deepAgentsBackend(box, { timeoutMs: 60_000 });
 */
export function deepAgentsBackend(sandbox: Sandbox, options: CommandLimits = {}): DeepAgentsBackend {
  const limits = parseLimits(options);
  const liveness = new Liveness(sandbox, limits.keepAliveMs);
  const tools = new FileTools(sandbox, liveness, limits.timeoutMs);
  return {
    id: sandbox.id,
    get isRunning() {
      return liveness.isRunning;
    },
    execute: (command) => liveness.watch(execute(sandbox, command, limits)).catch(asResponse),
    ls: (path) => orError(tools.ls(path)),
    read: (path, offset, limit) => orError(tools.read(path, offset, limit)),
    readRaw: (path) => orError(tools.readRaw(path)),
    grep: (pattern, path, glob, maxCount) => orError(tools.grep(pattern, path ?? sandbox.workdir, glob, maxCount)),
    glob: (pattern, path) => orError(tools.glob(pattern, path ?? sandbox.workdir)),
    write: (path, content) => orError(tools.write(path, content), "change"),
    edit: (path, before, after, all) => orError(tools.edit(path, before, after, all), "change"),
    delete: (path) => orError(tools.delete(path), "change"),
    uploadFiles: (files) => tools.uploadFiles(files),
    downloadFiles: (paths) => tools.downloadFiles(paths),
  };
}

async function execute(sandbox: Sandbox, command: string, limits: Limits): Promise<ExecuteResponse> {
  const { timeoutMs, maxOutputChars } = limits;
  const { signal, toolCall } = currentCall(command);
  const options = { signal, timeoutMs, mergeOutput: true, maxOutputBytes: bytesToFetch(maxOutputChars) };
  const result = await runForToolCall(sandbox, command, options, toolCall);
  const truncated = result.truncated || result.stdout.length > maxOutputChars;
  return { output: mergedText(result, limits), exitCode: result.exitCode, truncated };
}

function asResponse(error: unknown): ExecuteResponse {
  if (!SandboxError.is(error) || error.code === "ABORTED") throw error;
  // With no exit code the framework adds no "failed" to the text.
  return { output: describeFailure(error, "command"), exitCode: null, truncated: false };
}

/** File tools report a failure in their result; one that is thrown ends the agent's whole run. */
async function orError<T>(call: Promise<T>, action?: "change"): Promise<T | { error: string }> {
  try {
    return await call;
  } catch (error) {
    if (!SandboxError.is(error) || error.code === "ABORTED") throw error;
    return { error: action ? describeFailure(error, action) : error.message };
  }
}
