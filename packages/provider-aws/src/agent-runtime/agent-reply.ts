import { SandboxError } from "@sandport/core";
import { unsupported } from "@sandport/core/internal";
import * as z from "zod/mini";
import { unusableReply } from "../client/errors.ts";

const time = z.number().check(z.minimum(0), z.maximum(8e15));
const frame = z.discriminatedUnion("t", [
  z.object({ t: z.enum(["stdout", "stderr"]), seq: z.int(), data: z.string() }),
  z.object({ t: z.literal("exit"), code: z.int(), truncated: z.boolean(), expiresAt: z.optional(time) }),
  z.object({ t: z.enum(["error", "refusal"]), code: z.string(), message: z.string() }),
]);
type Frame = z.infer<typeof frame>;

/** All that the script wrote to standard output, and the expiry if the agent tells it. Anything less is an error. */
export function outputOf(body: string, sessionId: string): { output: Buffer; expiresAt: number | undefined } {
  const frames = body
    .trimEnd()
    .split("\n")
    .map((line) => parse(frame, line));
  const last = frames.pop() as Frame;
  if ("message" in last) throw agentError(last, sessionId);
  if (last.t !== "exit" || last.code < 0 || last.truncated) throw unusableReply("The agent's reply is not whole.");
  const pieces = frames.map((piece, seq) => {
    if (!("seq" in piece) || piece.seq !== seq) throw unusableReply("A frame of the agent's reply is missing.");
    const data = Buffer.from(piece.data, "base64");
    // Node skips what is not base64.
    if (data.length !== Buffer.byteLength(piece.data, "base64")) throw unusableReply("A frame does not decode.");
    return piece.t === "stdout" ? data : Buffer.alloc(0);
  });
  return { output: Buffer.concat(pieces), expiresAt: last.expiresAt };
}

/** The answer to an `extend`. */
export function expiryOf(body: string, sessionId: string): number {
  const reply = parse(z.union([frame, z.object({ expiresAt: time })]), body);
  if ("message" in reply)
    throw reply.code === "REQUEST_INVALID" ? olderAgentError("extend()") : agentError(reply, sessionId);
  if ("t" in reply) throw unusableReply("The agent's reply has no expiry.");
  return reply.expiresAt;
}

export function olderAgentError(feature: string): SandboxError {
  return unsupported(
    `${feature} needs a newer agent than this sandbox's image has. Rebuild the image with the file from \`sandport agent\`. Until then, move work to a new sandbox with create({ from: sandbox }).`,
  );
}

function parse<T>(schema: z.ZodMiniType<T>, line: string): T {
  try {
    return schema.parse(JSON.parse(line));
  } catch {
    throw unusableReply("The container's reply is not the agent's. Check that its image runs sandport's agent.");
  }
}

function agentError({ code, message }: { code: string; message: string }, sessionId: string): SandboxError {
  const cause = new Error(`${code}: ${message}`.slice(0, 500));
  switch (code) {
    case "SANDBOX_EXPIRED":
      return new SandboxError("SANDBOX_GONE", `Sandbox ${sessionId} has reached its ttlMs or its idleTimeoutMs.`, {
        effect: "none",
        cause,
      });
    case "CALLER_REFUSED":
      return new SandboxError("GUEST_REFUSED", "The agent took this call for one from inside the sandbox.", {
        effect: "none",
        cause,
      });
    case "JOB_LIMIT_REACHED":
      return new SandboxError("RATE_LIMITED", "The agent is too busy.", { effect: "none", retryable: true, cause });
    case "PROTOCOL_VERSION_MISMATCH":
    case "REQUEST_INVALID": {
      const remedy = "Rebuild the image with the file from `sandport agent`.";
      return new SandboxError("GUEST_REFUSED", `The agent is of another version. ${remedy}`, { effect: "none", cause });
    }
    default: {
      if (code === "spawnFailed" && message.includes("ENOENT")) {
        return new SandboxError("GUEST_REFUSED", "The image has no /bin/sh. Add a shell.", { effect: "none", cause });
      }
      const problem = `The agent could not finish a call (${cause.message}).`;
      return new SandboxError("SANDBOX_UNREACHABLE", problem, { effect: "unknown", retryable: true, cause });
    }
  }
}
