import type { Channel, ChannelLimits, ChannelRequest } from "@sandport/core/driver";
import { RUN_HIDDEN_SCRIPT, SCRIPT_VARIABLE } from "../hidden-script.ts";
import { olderAgentError, outputOf } from "./agent-reply.ts";
import { invokeAgent, type Session } from "./invoke.ts";
import type { Lifetimes } from "./lifetimes.ts";

const limits: ChannelLimits = {
  // The script is one variable, which Linux holds to 128 KiB.
  scriptBytes: 120 * 1024,
  inputBytes: 4 * 1024 * 1024,
  // What the agent keeps of a stream.
  replyBytes: 4 * 1024 * 1024,
  binaryReplies: true,
  callMs: 10 * 60 * 1000,
  concurrentCalls: 64,
};

export function agentRuntimeChannel(session: Session, lifetimes: Lifetimes): Channel {
  const { sessionId } = session;

  async function run({ operation, script, input }: ChannelRequest, signal: AbortSignal): Promise<Uint8Array> {
    const terms = operation === "init" ? lifetimes.planned.get(sessionId) : undefined;
    const request = {
      op: "exec",
      command: ["/bin/sh", "-c", RUN_HIDDEN_SCRIPT],
      env: { [SCRIPT_VARIABLE]: script },
      // The core's own deadline comes first. This one only rids the machine of a script that is stuck.
      timeoutMs: limits.callMs,
      inheritEnv: true,
      stdinBase64: input && Buffer.from(input.buffer, input.byteOffset, input.length).toString("base64"),
      lifetimeMs: terms && Math.max(terms.expiresAt - Date.now(), 1),
      terms,
      tellExpiry: true,
    };
    const { output, expiresAt } = await invokeAgent(session, request, outputOf, signal);
    // An older agent ignores what it does not know.
    if (terms?.idleTimeoutMs && expiresAt === undefined) throw olderAgentError("options.idleTimeoutMs");
    lifetimes.hear(sessionId, expiresAt);
    return output;
  }

  return { limits, run };
}
