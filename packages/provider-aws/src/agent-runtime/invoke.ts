import { SandboxError } from "@sandport/core";
import type { AgentCore } from "../client/agent-core.ts";
import { unusableReply } from "../client/errors.ts";

/** Both of a command's streams at their fullest, in base64. */
const LARGEST_BODY = 12 * 1024 * 1024;

export interface Session {
  readonly api: AgentCore;
  readonly runtimeArn: string;
  readonly sessionId: string;
}

/**
 * One request to the agent. It goes through InvokeAgentRuntime, and not InvokeAgentRuntimeCommand, which writes each
 * command's text to CloudWatch.
 */
export async function invokeAgent<T>(
  { api, runtimeArn, sessionId }: Session,
  request: object,
  parse: (body: string, sessionId: string) => T,
  signal: AbortSignal,
): Promise<T> {
  const target = { action: "InvokeAgentRuntime", resource: `runtime ${runtimeArn}` };
  try {
    return await api.call(target, signal, async ({ sdk, client }, options) => {
      const command = new sdk.InvokeAgentRuntimeCommand({
        agentRuntimeArn: runtimeArn,
        runtimeSessionId: sessionId,
        contentType: "application/json",
        payload: Buffer.from(JSON.stringify({ v: 1, ...request })),
      });
      const { response = [] } = await client.send(command, options);
      return parse(await readAll(response as AsyncIterable<Buffer>), sessionId);
    });
  } catch (error) {
    // One status stands both for a runtime that does not exist and for a session that AWS declines to boot.
    if (!SandboxError.is(error, "NOT_FOUND") || !/session/i.test(String(error.cause))) throw error;
    throw new SandboxError("SANDBOX_GONE", `Sandbox ${sessionId} has ended.`, { effect: "none", cause: error.cause });
  }
}

async function readAll(body: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > LARGEST_BODY) throw unusableReply(`The sandbox sent a reply of more than ${LARGEST_BODY} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
