import type { Channel } from "@sandport/core/driver";
import * as z from "zod/mini";
import { parseReply, unreadable } from "../api/json.ts";
import { CALL_MS, type Relay, SCRIPT_BYTES } from "./relay.ts";

const execReply = z.object({ stdout: z.string(), returncode: z.int() });

/** Through the server in Google's shell image, which runs its `command` as one argument of `bash -c`. */
export function shellChannel(relay: Relay): Channel {
  return {
    limits: {
      scriptBytes: SCRIPT_BYTES,
      // With JSON's escapes and the relay's base64, this stays under the relay's 2 MB.
      replyBytes: 1_300_000,
      binaryReplies: false,
      callMs: CALL_MS,
      concurrentCalls: 32,
    },
    async run({ script, timeoutMs }, signal) {
      const text = await relay.post("/exec", { command: script, timeout: Math.ceil(timeoutMs / 1000) }, signal);
      const { stdout, returncode } = parseReply(execReply, text, "The sandbox's reply");
      if (returncode < 0) throw unreadable("The sandbox's reply", `its shell was killed by signal ${-returncode}`);
      return Buffer.from(stdout);
    },
  };
}
