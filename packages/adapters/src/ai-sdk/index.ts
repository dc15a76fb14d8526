import { type Sandbox, SandboxError } from "@sandport/core";
import type { Experimental_SandboxSession as Session } from "ai";
import { describeSandbox } from "../model/description.ts";
import { forModel } from "../model/failures.ts";
import { type CommandLimits, type Limits, parseLimits } from "../model/limits.ts";
import { bytesToFetch, endingNote, exitCodeOf, keepEnd, lastChars, withNote } from "../model/output.ts";
import { runForToolCall, type ToolCall } from "../model/tool-call.ts";
import { KeepAlive } from "../sandbox/keep-alive.ts";
import { fileMethods } from "./files.ts";
import { spawnIn } from "./spawn.ts";

export type { CommandLimits, ToolCall };

type RunRequest = Parameters<Session["run"]>[0] & { toolCall?: ToolCall | undefined };
type RunResult = Awaited<ReturnType<Session["run"]>>;

/** The AI SDK's sandbox session, whose `run` can be told which tool call it serves. */
export type AiSdkSandbox = {
  /** With `toolCall`, a replay of the same call gets the first result and runs nothing. */
  readonly run: (options: RunRequest) => Promise<RunResult>;
  // ai 6 has no such type. An intersection with it is then unchecked, where an interface would lose its members.
} & Session;

/**
 * A sandbox as the AI SDK's `experimental_sandbox`. Ending the sandbox stays with the caller.
 *
 * @example
 * const session = aiSdkSandbox(box, { timeoutMs: 60_000 });
 * const { exitCode, stdout } = await session.run({ command: "npm test" });
 */
export function aiSdkSandbox(sandbox: Sandbox, options: CommandLimits = {}): AiSdkSandbox {
  const limits = parseLimits(options);
  const keepAlive = new KeepAlive(sandbox, limits.keepAliveMs);
  return {
    description: describeSandbox(limits.timeoutMs, sandbox),
    run: (request) => keepAlive.during(run(sandbox, request, limits)),
    spawn: spawnIn(sandbox, keepAlive),
    ...fileMethods(sandbox.files, keepAlive),
  };
}

async function run(sandbox: Sandbox, request: RunRequest, { timeoutMs, maxOutputChars }: Limits): Promise<RunResult> {
  const { command, workingDirectory: cwd, env, abortSignal: signal, maxOutputLength, toolCall } = request;
  if (maxOutputLength !== undefined && !(Number.isSafeInteger(maxOutputLength) && maxOutputLength > 0)) {
    throw new SandboxError("INVALID_INPUT", "maxOutputLength must be a whole number above zero.", { effect: "none" });
  }
  const maxOutputBytes = bytesToFetch(maxOutputLength ?? maxOutputChars);
  try {
    const result = await runForToolCall(sandbox, command, { cwd, env, signal, timeoutMs, maxOutputBytes }, toolCall);
    const cutShown = Math.max(result.stdout.length, result.stderr.length) > (maxOutputLength ?? maxOutputChars);
    const stderr = withNote(result.stderr, endingNote(result, timeoutMs, cutShown));
    // A caller that sets its own limit words the cut itself, from the lengths.
    const bound = (text: string): string =>
      maxOutputLength ? lastChars(text, maxOutputLength) : keepEnd(text, maxOutputChars, result.truncated);
    return {
      exitCode: exitCodeOf(result),
      stdout: bound(result.stdout),
      stderr: bound(stderr),
      ...(maxOutputLength && { stdoutLength: result.stdout.length, stderrLength: stderr.length }),
    };
  } catch (error) {
    throw signal && SandboxError.is(error, "ABORTED") ? signal.reason : forModel(error, "command");
  }
}
