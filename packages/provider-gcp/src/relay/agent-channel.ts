import { SandboxError } from "@sandport/core";
import type { Channel } from "@sandport/core/driver";
import type { AgentClient, Invocation } from "../agent/agent-client.ts";
import { unreadable } from "../api/json.ts";
import { RUN_SCRIPT, SCRIPT_VARIABLE } from "./hidden-script.ts";
import { CALL_MS, SCRIPT_BYTES } from "./relay.ts";

/** Encoded once more by the relay, this stays under its 2 MB. */
const REPLY_BUDGET = 1_350_000;

/** Its base64 fits in one variable. */
const INPUT_PIECE_BYTES = 90 * 1024;

/** Through any agent that speaks the plain protocol: each script is one `exec`. */
export function agentChannel(agent: AgentClient): Channel {
  return {
    limits: {
      scriptBytes: SCRIPT_BYTES,
      // Encoded twice, it makes a request of about 1 MB, the largest that is known to work.
      inputBytes: 6 * INPUT_PIECE_BYTES,
      replyBytes: 900_000,
      binaryReplies: true,
      callMs: CALL_MS,
      concurrentCalls: 32,
    },
    async run({ script, input, timeoutMs }, signal) {
      const invocation = { ...shellCall(script, input), timeoutMs: Math.ceil(timeoutMs), inheritEnv: true };
      const { frames, ending } = await agent.exec(invocation, REPLY_BUDGET, signal);
      if (ending?.t === "error" && ending.code === "spawnFailed") {
        const message = `The agent could not start sh (${ending.message}). An image with no shell needs runtime "plain-agent".`;
        throw new SandboxError("GUEST_REFUSED", message, { effect: "unknown" });
      }
      if (ending?.t !== "exit" || ending.code < 0) throw unreadable("The agent's reply", "its shell did not exit");
      if (ending.truncated || frames.some(({ seq }, index) => seq !== index)) {
        throw unreadable("The agent's reply", "some of it was dropped");
      }
      return Buffer.concat(frames.filter(({ t }) => t === "stdout").map(({ data }) => data));
    },
  };
}

/** The protocol has no standard input, so that travels in variables too, which together may be far over 128 KiB. */
function shellCall(script: string, input: Uint8Array | undefined): Pick<Invocation, "command" | "env"> {
  if (!input) return { command: ["sh", "-c", RUN_SCRIPT], env: { [SCRIPT_VARIABLE]: script } };
  const pieces = encodePieces(input).map((piece, index) => [`SANDPORT_INPUT_${index}`, piece] as const);
  const feed = `printf %s "${pieces.map(([name]) => `$${name}`).join("")}" | base64 -d`;
  return {
    command: ["sh", "-c", `${feed} | ${RUN_SCRIPT}`],
    env: { [SCRIPT_VARIABLE]: script, ...Object.fromEntries(pieces) },
  };
}

function encodePieces(input: Uint8Array): string[] {
  const bytes = Buffer.from(input.buffer, input.byteOffset, input.length);
  return Array.from({ length: Math.ceil(bytes.length / INPUT_PIECE_BYTES) }, (_, index) =>
    bytes.toString("base64", index * INPUT_PIECE_BYTES, (index + 1) * INPUT_PIECE_BYTES),
  );
}
