import { SandboxError } from "@sandport/core";
import * as z from "zod/mini";
import { unusableReply } from "../client/errors.ts";

const frame = z.discriminatedUnion("t", [
  z.object({ t: z.enum(["stdout", "stderr"]), seq: z.int(), data: z.string() }),
  z.object({ t: z.literal("exit"), code: z.int(), truncated: z.boolean() }),
  z.object({ t: z.enum(["error", "refusal"]), code: z.string(), message: z.string() }),
]);
type Frame = z.infer<typeof frame>;

/** All that the script wrote to standard output. Anything short of that is an error. */
export function outputOf(body: string, sessionId: string): Buffer {
  const frames = body.trimEnd().split("\n").map(parseFrame);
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
  return Buffer.concat(pieces);
}

function parseFrame(line: string): Frame {
  try {
    return frame.parse(JSON.parse(line));
  } catch {
    throw unusableReply("The container's reply is not the agent's. Check that its image runs sandport's agent.");
  }
}

function agentError({ code, message }: { code: string; message: string }, sessionId: string): SandboxError {
  const cause = new Error(`${code}: ${message}`.slice(0, 500));
  switch (code) {
    case "SANDBOX_EXPIRED":
      return new SandboxError("SANDBOX_GONE", `Sandbox ${sessionId} has reached its ttlMs.`, { effect: "none", cause });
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
