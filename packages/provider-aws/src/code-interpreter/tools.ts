import type { ToolArguments, ToolName } from "@aws-sdk/client-bedrock-agentcore";
import { SandboxError } from "@sandport/core";
import { amend } from "@sandport/core/internal";
import * as z from "zod/mini";
import type { AgentCore } from "../client/agent-core.ts";
import { classify, parseReply, type Target, unusableReply } from "../client/errors.ts";
import { describeFailure } from "../client/failure.ts";

/** Well above the largest reply that the channel asks for. */
const MOST_BYTES = 32 * 1024 * 1024;

const text = z.optional(z.string());
const toolResult = z.object({
  isError: z.optional(z.boolean()),
  structuredContent: z.optional(z.object({ stdout: text, stderr: text, taskId: text })),
  content: z._default(
    z.array(z.object({ text, resource: z.optional(z.object({ text, blob: z.optional(z.instanceof(Uint8Array)) })) })),
    [],
  ),
});
type ToolResult = z.infer<typeof toolResult>;

/** The tools of one session. Paths are relative to the folder that commands start in. */
export class Tools {
  readonly #api: AgentCore;
  readonly #session: { codeInterpreterIdentifier: string; sessionId: string };
  readonly #target: Target;

  constructor(api: AgentCore, interpreter: string, sessionId: string) {
    this.#api = api;
    this.#session = { codeInterpreterIdentifier: interpreter, sessionId };
    this.#target = { action: "InvokeCodeInterpreter", resource: `code interpreter ${interpreter}`, sessionId };
  }

  /** What the terminal showed. AWS puts that in `stdout` or in `stderr`, by the exit code. */
  async executeCommand(command: string, signal: AbortSignal): Promise<string> {
    const results = await this.#invoke("executeCommand", { command }, signal);
    const stream = (name: "stdout" | "stderr"): string =>
      results.map((result) => result.structuredContent?.[name] ?? "").join("");
    return stream("stdout") + stream("stderr");
  }

  async startTask(command: string, signal: AbortSignal): Promise<void> {
    const results = succeeded("start a task", await this.#invoke("startCommandExecution", { command }, signal));
    if (!results.some((result) => result.structuredContent?.taskId)) throw unusableReply("AWS gave no task id.");
  }

  async writeFile(path: string, blob: Uint8Array, signal: AbortSignal): Promise<void> {
    succeeded("write a file", await this.#invoke("writeFiles", { content: [{ path, blob }] }, signal));
  }

  async readFile(path: string, signal: AbortSignal): Promise<Buffer> {
    const results = succeeded("read a file", await this.#invoke("readFiles", { paths: [path] }, signal));
    const resources = results.flatMap((result) => result.content.map((block) => block.resource));
    return Buffer.concat(resources.map((resource) => resource?.blob ?? Buffer.from(resource?.text ?? "")));
  }

  #invoke(name: ToolName, toolArguments: ToolArguments, signal: AbortSignal): Promise<ToolResult[]> {
    return this.#api.call(this.#target, signal, async ({ sdk, client }, options) => {
      const command = new sdk.InvokeCodeInterpreterCommand({ ...this.#session, name, arguments: toolArguments });
      const { stream = [] } = await client.send(command, options);
      const results: ToolResult[] = [];
      let bytes = 0;
      try {
        for await (const event of stream) {
          if (!event.result) throw exceptionIn(event);
          const result = parseReply(toolResult, event.result, this.#target);
          results.push(result);
          bytes += sizeOf(result);
          if (bytes > MOST_BYTES) throw unusableReply(`The sandbox sent a reply of more than ${MOST_BYTES} bytes.`);
        }
      } catch (error) {
        if (results.length === 0 || SandboxError.is(error)) throw error;
        throw amend(classify(describeFailure(error), this.#target), { effect: "unknown" });
      }
      // The SDK raises nothing for a stream that ends early.
      if (results.length === 0) throw unusableReply(`The reply to ${name} ended with no result.`);
      return results;
    });
  }
}

/** An exception that was sent as an ordinary event is yielded, under its name in lower camel case. */
function exceptionIn(event: object): Error {
  const [member = "", body] = Object.entries(event)[0] ?? [];
  const message = z.object({ message: z.string() }).safeParse(body).data?.message;
  return Object.assign(new Error(message), { name: member.charAt(0).toUpperCase() + member.slice(1) });
}

function sizeOf({ structuredContent, content }: ToolResult): number {
  const parts = content.flatMap(({ text, resource }) => [text, resource?.text, resource?.blob]);
  return [...parts, structuredContent?.stdout, structuredContent?.stderr].reduce(
    (sum, part) => sum + (part?.length ?? 0),
    0,
  );
}

/** A tool's failure is an HTTP 200. */
function succeeded(task: string, results: ToolResult[]): ToolResult[] {
  const failed = results.find((result) => result.isError);
  if (!failed) return results;
  const cause = new Error(failed.content.map((block) => block.text?.slice(0, 500)).join(" "));
  if (/no space left/i.test(cause.message)) {
    throw new SandboxError("GUEST_REFUSED", "The sandbox's disk is full.", {
      effect: "unknown",
      errno: "ENOSPC",
      cause,
    });
  }
  const message = `Code Interpreter could not ${task}.`;
  throw new SandboxError("SANDBOX_UNREACHABLE", message, { effect: "unknown", retryable: true, cause });
}
