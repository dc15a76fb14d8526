import type { Channel } from "@sandport/core/driver";
import * as z from "zod/mini";
import { parseReply, unreadable } from "../api/json.ts";
import { RUN_SCRIPT, SCRIPT_VARIABLE } from "./hidden-script.ts";
import type { QueueCheck } from "./queue-check.ts";
import { CALL_MS, type Relay, SCRIPT_BYTES } from "./relay.ts";
import { bytesInZ85, printAsZ85, Z85Check } from "./z85.ts";

const execReply = z.object({ stdout: z.string(), stderr: z.catch(z.string(), ""), returncode: z.int() });

/**
 * The server takes no environment, so a call's first line replaces its shell with one that has the whole call there.
 * That shell was not started with this line, and passes over it.
 */
const HIDE_SCRIPT = `case \${BASH_EXECUTION_STRING-} in case*) ${SCRIPT_VARIABLE}=$BASH_EXECUTION_STRING exec "$BASH" -c '${RUN_SCRIPT}';; esac`;

/** These calls start in the server's own folder, which is the workdir. Others must start though a command has removed it. */
const IN_WORKDIR = new Set(["init", "inspect"]);

/** The rest of the command is for the script that reads it. */
const INPUT_BYTES = bytesInZ85(SCRIPT_BYTES - 2048);

/** Where calls queue, each then waits at most 1 s, so one that is behind all the others is still within CALL_MS. */
const QUEUED_CALL_MS = 2000;

/** Through the server in Google's shell image, which runs its `command` as one argument of `bash -c`. */
export function shellChannel(relay: Relay, queueCheck: QueueCheck): Channel {
  const z85 = new Z85Check();
  return {
    limits: {
      scriptBytes: SCRIPT_BYTES,
      get inputBytes() {
        return z85.found ? INPUT_BYTES : undefined;
      },
      // With JSON's escapes and the relay's base64, this stays under the relay's 2 MB.
      replyBytes: 1_300_000,
      binaryReplies: false,
      get callMs() {
        return queueCheck.callsQueue ? QUEUED_CALL_MS : CALL_MS;
      },
      concurrentCalls: 32,
    },
    async run({ operation, script, input, timeoutMs }, signal) {
      const check = queueCheck.scriptFor(operation);
      const fed = input ? `${printAsZ85(input)} | { ${script}\n}` : script;
      const request = {
        command: [HIDE_SCRIPT, check, z85.script, fed].filter(Boolean).join("\n"),
        ...(!IN_WORKDIR.has(operation) && { cwd: "/" }),
        timeout: Math.ceil(timeoutMs / 1000),
      };
      const text = await relay.post("/exec", request, signal);
      const { stdout, stderr, returncode } = parseReply(execReply, text, "The sandbox's reply");
      if (returncode < 0) throw unreadable("The sandbox's reply", `its shell was killed by signal ${-returncode}`);
      if (check) queueCheck.learn(stderr);
      z85.learn(stderr);
      return Buffer.from(stdout);
    },
  };
}
