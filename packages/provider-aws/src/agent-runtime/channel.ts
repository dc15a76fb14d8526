import { SandboxError } from "@sandport/core";
import type { Channel, ChannelLimits, ChannelRequest } from "@sandport/core/driver";
import type { AgentCore } from "../client/agent-core.ts";
import { unusableReply } from "../client/errors.ts";
import { outputOf } from "./agent-reply.ts";

const limits: ChannelLimits = {
  // The script is one argument, which Linux holds to 128 KiB.
  scriptBytes: 120 * 1024,
  inputBytes: 4 * 1024 * 1024,
  // What the agent keeps of a stream.
  replyBytes: 4 * 1024 * 1024,
  binaryReplies: true,
  callMs: 10 * 60 * 1000,
  concurrentCalls: 64,
};

/** Both streams at their fullest, in base64. */
const LARGEST_BODY = 3 * limits.replyBytes;

interface Session {
  readonly runtimeArn: string;
  readonly sessionId: string;
  /** Known only to the process that is creating the sandbox. */
  expiry(): number | undefined;
}

/** Through InvokeAgentRuntime, and not InvokeAgentRuntimeCommand, which writes each command's text to CloudWatch. */
export function agentRuntimeChannel(api: AgentCore, { runtimeArn, sessionId, expiry }: Session): Channel {
  const target = { action: "InvokeAgentRuntime", resource: `runtime ${runtimeArn}` };

  function payloadOf({ operation, script, input }: ChannelRequest): Buffer {
    const endsAt = operation === "init" ? expiry() : undefined;
    const request = {
      v: 1,
      op: "exec",
      command: ["/bin/sh", "-c", script],
      // The core's own deadline comes first. This one only rids the machine of a script that is stuck.
      timeoutMs: limits.callMs,
      inheritEnv: true,
      stdinBase64: input && Buffer.from(input.buffer, input.byteOffset, input.length).toString("base64"),
      lifetimeMs: endsAt && Math.max(endsAt - Date.now(), 1),
    };
    return Buffer.from(JSON.stringify(request));
  }

  async function run(request: ChannelRequest, signal: AbortSignal): Promise<Uint8Array> {
    try {
      return await api.call(target, signal, async ({ sdk, client }, options) => {
        const command = new sdk.InvokeAgentRuntimeCommand({
          agentRuntimeArn: runtimeArn,
          runtimeSessionId: sessionId,
          contentType: "application/json",
          payload: payloadOf(request),
        });
        const { response = [] } = await client.send(command, options);
        return outputOf(await readAll(response as AsyncIterable<Buffer>), sessionId);
      });
    } catch (error) {
      // One status stands both for a runtime that does not exist and for a session that AWS declines to boot.
      if (!SandboxError.is(error, "NOT_FOUND") || !/session/i.test(String(error.cause))) throw error;
      throw new SandboxError("SANDBOX_GONE", `Sandbox ${sessionId} has ended.`, { effect: "none", cause: error.cause });
    }
  }

  return { limits, run };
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
